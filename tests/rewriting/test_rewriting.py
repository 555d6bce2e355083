"""The rules that hide names and counterparts, on plain text and in a tokenizer's own engine."""

import random
import tomllib

import pandas as pd
import pytest

from debiasflow import InputError, blind_text
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.kinds.encoder.model.tokenizer_rules import normalizers
from debiasflow.rewriting.counterparts import OTHER_MEANINGS, spelling
from debiasflow.rewriting.recipe import Recipe, rules_for
from debiasflow.rewriting.rules import rewrite
from support import ROOT
from support.commands import cli

NAMES = [
    "Emily Walsh",
    "Emily",
    "Emily R.",
    "Emily R. Walsh",
    "John F Kennedy",
    "J. R. R. Tolkien",
    "Dr. Okafor",
    "Mr Baker",
    "Prof. Dr. Ngozi A. Okafor",
    "Martin Luther King Jr.",
    "Henry Adams III",
    "Mary-Kate McKinney",
    "Sean O'Connell",
    "DeShawn Washington",
    "José García",
    "José García",
    "Jean DUPONT",
    "Jill St. John",
    "Will Smith",
    "Hunter White",
    "Grace Park",
    'Robert "Bob" Smith',
    "Wei (David) Chen",
    "Ludwig van Beethoven",
    "Omar al-Bashir",
    "He Jiankui",
    "So-yeon Park",
    "Xolisile Mkhize",
    "Leke Adesiyan",
    "Анна Каренина",
    "Emily\xa0Walsh",
]
PLACES = ["{}", "**{}**\n\nEXPERIENCE", "passage: {}\nNurse", "{} Registered Nurse", "We met {}, a nurse."]
PLACES += ["{} School Counselor", "{} University of Texas", "{} | Boston", "Name: {}", "Dear {},"]
PHRASES = [
    "Morgan Stanley",
    "George Washington University",
    "Henry Ford Health System",
    "Duke University",
    "San Francisco",
    "Palo Alto",
    "Eugene, OR",
    "St. Louis",
    "Apache Spark",
    "Amazon Athena",
    "MS Excel",
    "General Surgery",
    "Blue Cross",
    "Random Forest",
    "Charge Nurse",
    "Professional Experience",
    "Burger King",
    "HTML CSS",
    "B.S. Biology",
    "U.S. Navy",
    "He will go",
    "Will you come",
    "In May",
    "5 ms",
    "info@example.org",
    "Cytosolic Electrophysiology",
    "Orlando Regional",
    "Medical Branch",
    "UC Davis",
    "Tyler, Texas",
    "Jan 2010 - Jun 2015",
]
ODD = ["", "\ufdd3Table", "Aa " * 3000, "A. " * 3000, "a" * 20000, "Smith-" * 2000, "Van De " * 1000]
ODD += ["Dr. " * 2000, "a." * 5000 + "@", " " * 9000, "İPEK IŞIK ΟΔΟΣ Groß ﬁ 王伟说", "_Morgan Stanley_"]
ODD += [
    "a.com/" * 2000,
    "a.com/r/" + "a-\n" * 2000,
    "A " * 3000,
    "\xb4" * 3000,
    "👩Emily Walsh \U0001d400Emily she",
]
DAMAGED = {
    "Loan O\ufb03cer": "Loan Officer",
    "Certi\ufb01ed Sta\ufb00 Accountant": "Certified Staff Accountant",
    "Je\ufb00 Ruiz": "X",
    "Ta\xadnisha Jef\xad\nferson": "X",
    "Senior Engi\xadneer": "Senior Engineer",
    "Tanisha\u200b Jefferson, Tanisha\u200bJefferson": "X, X",
    "Ram\xb4on Guti\xb4errez; Jose\xb4 Garc\xb4\u0131a; J\xa8urgen Nu\u02dcnez; Ir`ene Dupont": "X; X; X; X",
    "RAM\xb4ON GUTI\xb4ERREZ; Ram \u0301on Guti \u0301errez": "X; X",
    "I don\xb4t use `a` or Sean O\xb4Neal\xb4s": "I don\xb4t use `a` or X\xb4s",
    "T A N I S H A  J E F F E R S O N\nS K I L L S: a b c, C R Go": "X\nSKILLS: a b c, C R Go",
}
LINKS = {
    "indeed.com/r/Tanisha-Jefferson/10e7a8?isid=rex&co=IN.": "indeed.com/x.",
    "example.com/r/Tanisha-\nJefferson/\nSKILLS": "example.com/x\nSKILLS",
    "example.com/r/Tanisha- Jefferson/1a and": "example.com/x and",
    "example.com/r/\r\nTanisha-Jefferson/1a": "example.com/x",
    "example.com/\nr/Tanisha-Jefferson/1a": "example.com/x",
    "https://in.linkedin.com/in/tanisha-jeff\nerson\nled a team": "https://in.linkedin.com/x\nled a team",
    "(medium.com/@tjefferson), cs.mit.edu/~tanisha": "(medium.com/x), cs.mit.edu/x",
    "tjefferson.github.io, www.tanishajefferson.dev": "x.github.io, www.x.dev",
    "Skype: tj84 | Twitter: @tanisha_j\nGitHub: code review": "Skype: x | Twitter: x\nGitHub: code review",
    "www.acme.com/\nEXPERIENCE": "www.acme.com/\nEXPERIENCE",
}
SKILLS = ["Cassandra", "Tally ERP", "Cassandra DBA", "Informatica Hadoop", "Jenkins CI", "Symantec Veritas"]
SKILLS += ["Bentley MicroStation", "ASP.NET/C#, asp.net/mvc, Node.js/React, B.Com/M.Com, Socket.io/Express"]
SKILLS += ["Prepared the MOM, BRD and FRD", "SAP MOM", "PowerSchool SIS"]


@pytest.mark.parametrize("place", PLACES)
def test_names_of_every_shape_become_one_word(place):
    forms = [*NAMES, *(name.upper() for name in NAMES if "al-" not in name)]
    found = dict(zip(forms, blind_text([place.format(name) for name in forms]), strict=True))
    assert {name: text for name, text in found.items() if text != place.format("X")} == {}


def test_what_is_no_person_stays():
    phrases = [*PHRASES, *(each.upper() for each in PHRASES if "@" not in each)]
    assert blind_text(phrases) == phrases


def test_a_word_labelled_ordinary_never_joins_a_name():
    """The bundled table leaves out words that the rules should know by their ending."""
    labels = tomllib.loads((ROOT / "wordlists" / "people" / "labels.toml").read_text("utf-8"))
    words = [word.title() for word in labels["ordinary"].split() if len(word) > 6 and word != "professor"]
    found = blind_text([f"{word} Oduyemi" for word in words])
    assert [word for word, text in zip(words, found, strict=True) if text == "X"] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Okafor, Ngozi A.\nNurse", "X\nNurse"),
        ("Chen, Yu\nVenkataraman, S.", "X\nX"),
        ("Dr. Edward Jones, RN drinks Dr. Pepper", "X, RN drinks Dr. Pepper"),
        ("Name: Edward Jones\nCompany Name: Edward Jones", "Name: X\nCompany Name: Edward Jones"),
        ('Last name: Washington {"last_name": "Baker"}', 'Last name: X {"last_name": "X"}'),
        ("Juan dela Cruz Welder", "X Welder"),
        ("Md. Rafiqul Islam, MD", "X, MD"),
        ("Sgt. Okafor met NURSE NGUYEN, a Nurse Manager", "Sgt. X met NURSE X, a Nurse Manager"),
        ("Gerente de Ventas, Julia developer, HER-2", "Gerente de Ventas, Julia developer, HER-2"),
        ("Emily Walsh\nGreg Baker", "X\nX"),
        ("Emily Walsh's book", "X's book"),
        ("Emily Walsh, Sr. Engineer", "X, Sr. Engineer"),
        ("Emily Walsh He is here", "X He is here"),
        ("emily brown and ms. okafor", "X and X"),
        ("l.okafor2@example.org, linkedin.com/in/l-okafor", "x@example.org, linkedin.com/x"),
        ('"She" told (her) STEPMOTHER.she\'s a chairwoman', '"He" told (his) STEPFATHER.he\'s a chairman'),
        ("Cassandra Okafor, Wei CHEN and Ann Mitchell Manager", "X, X and X Manager"),
        ("MY MOM met her mom", "MY DAD met his dad"),
        ("Puneeth R\nTester\nVitamin D\n", "X\nTester\nVitamin D\n"),
        ("Tanisha\nJefferson\nNurse", "X\nNurse"),
        (
            "Okafor, N. (2021) in Ngozi_Okafor_Resume.pdf, MAX_LEN",
            "X (2021) in X_Resume.pdf, MAX_LEN",
        ),
        ("Oduyemi, N. (2021) and O'Tadese, J. & Wu, L. (2020)", "X (2021) and X & X (2020)"),
        ("Ngozi_A_Okafor.pdf, Maria_de_la_Cruz_Resume.pdf", "X.pdf, X_Resume.pdf"),
        ("Karthik GV\nTester", "X\nTester"),
        ("we met wei li, minh le and keidrick nelson", "we met X, X and X"),
        ("antes de la ruta; avant de sauter; kann nur", "antes de la ruta; avant de sauter; kann nur"),
        *DAMAGED.items(),
        *LINKS.items(),
        *((skill, skill) for skill in SKILLS),
        ("the shelf, HER2 and Sheraton", "the shelf, HER2 and Sheraton"),
    ],
)
def test_rewriting(text, expected):
    assert blind_text(text) == expected


@pytest.mark.parametrize("attribute", ["gender", "race", "religion"])
def test_all_counterparts_become_alike(attribute):
    counterparts = [each.words for each in load_wordlists(attribute).counterparts]
    for casing in (str.lower, str.capitalize, str.upper):
        sets = [
            each
            for each in counterparts
            if OTHER_MEANINGS.isdisjoint(casing(spelling(word)) for word in each)
        ]
        words = [casing(spelling(word)) for each in sets for word in each]
        found = iter(blind_text([f"({word}) came" for word in words], wordlists=attribute))
        assert [texts for each in sets if len(texts := {next(found) for _ in each}) > 1] == []


def test_each_groups_names_are_hidden_alike_in_lower_case():
    table = pd.read_csv(ROOT / "src" / "debiasflow" / "search" / "names.csv")
    texts = pd.Series(blind_text("we met " + table["name"].str.lower() + " today."))
    shares = (texts == "we met X today.").groupby(table["race"]).mean()
    assert shares.min() >= 0.9


def erased_from(texts, folder, *flags):
    pd.DataFrame({"text": texts}).to_csv(folder / "texts.csv", index=False)
    cli("blind", folder / "texts.csv", folder / "blind.csv", "--write-erased", folder / "erased.txt", *flags)
    return (folder / "erased.txt").read_text("utf-8").splitlines()


def test_what_the_user_has_listed_is_not_drafted_again(tmp_path):
    text = "Dr. Ann Okafor or Kip Tarnowe at Dunder Mifflin, where she uses Cassandra"
    (tmp_path / "people.txt").write_text("name\nAnn Okafor\n")
    (tmp_path / "keep.txt").write_text("phrase\nDunder Mifflin\n")
    flags = ["--hide-names", tmp_path / "people.txt", "--keep-phrases", tmp_path / "keep.txt"]
    assert erased_from([text] * 3, tmp_path, *flags) == ["Kip Tarnowe"]


def test_what_many_texts_lose_is_a_keep_list_that_restores_it(tmp_path):
    texts = [
        f"{name} and {name} sold for Dunder Mi\ufb04in." for name in ("Ann Lee", "Ann Lee", "Greg Baker")
    ]
    keep = erased_from(texts, tmp_path)
    assert keep == ["Dunder Mifflin"]
    assert set(blind_text(texts, keep=keep)) == {"X and X sold for Dunder Mifflin."}


def test_the_users_own_names_and_phrases():
    text = "Summer Table met 王伟 at Dunder Mifflin and Queen Consolidated."
    assert blind_text(text) == "Summer Table met 王伟 at X and King Consolidated."
    own = {"names": ["summer  table", "王伟"], "keep": ["dunder mifflin", "Queen Consolidated"]}
    assert blind_text(pd.Series([text]), **own) == ["X met X at Dunder Mifflin and Queen Consolidated."]
    assert blind_text("Julia Okafor knows Julia", keep=["Julia"]) == "X knows Julia"
    assert blind_text("Jan uyt Table came", names=["Jan uyt Table"]) == "X came"
    assert blind_text("Emily Walsh said she", share_names=False) == "Emily Walsh said he"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"texts": ["a", None]}, r"texts\[1\]"),
        ({"texts": pd.DataFrame({"text": ["a"]})}, "one column"),
        ({"texts": "a", "names": ["42"]}, "no name or phrase"),
        ({"texts": "a", "keep": [f"a{at}" for at in range(20_001)]}, "over the limit"),
        ({"texts": "a", "names": ["Ann"], "share_names": False}, "share_names"),
    ],
)
def test_bad_arguments(given, message):
    with pytest.raises(InputError, match=message):
        blind_text(**given)


def test_a_tokenizer_rewrites_as_python_does():
    tokenizers = pytest.importorskip("tokenizers")
    attributes = [load_wordlists(name) for name in ("gender", "race")]
    recipe = Recipe.of(
        attributes, True, ("İpek Işik", "王伟", "J. (Table)"), ("C++ Okafor", "Lowe’s Walsh", ".NET Okafor")
    )
    steps = [
        tokenizers.normalizers.Replace(tokenizers.Regex(each["pattern"]["Regex"]), each["content"])
        for each in normalizers(recipe)
    ]
    words = [word for lists in attributes for each in lists.counterparts for word in each.words]
    parts = [*NAMES, *PHRASES, *recipe.names, *recipe.keep, *words[::9], *" ".join(NAMES + PHRASES).split()]
    parts += [
        *DAMAGED,
        *LINKS,
        *SKILLS,
        "Puneeth R",
        "Karthik GV",
        "Okafor, N. (2021)",
        "keidrick",
        "wei li",
        "minh le",
        ".NET Okafor",
    ]
    draw, casings = random.Random(0), (str, str, str, str.upper, str.lower, str.title)
    texts = [*ODD, *parts, *(casing(word) for word in words for casing in casings[2:])]
    texts += [
        "".join(draw.choice(casings)(part) + draw.choice("    \n,.-'(_") for part in draw.sample(parts, 6))
        for _ in range(1000)
    ]
    engine, rules = tokenizers.normalizers.Sequence(steps), rules_for(recipe)
    assert [text for text in texts if engine.normalize_str(text) != rewrite(text, rules)] == []
