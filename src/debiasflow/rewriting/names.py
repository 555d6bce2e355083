"""Rules that replace a person's name with one word.

Each word first gets a mark for the part that it can play in a name. A capitalised word that no list knows is
taken for a possible name, which is how names from any country are found. Then runs of marked words are
replaced. Every repeat has an upper limit, so the time grows only with the length of the text.
"""

import csv
import gzip
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files

from debiasflow.core.digests import bytes_sha256
from debiasflow.core.files import json_bytes
from debiasflow.rewriting.addresses import ADDRESSES
from debiasflow.rewriting.mending import MENDING
from debiasflow.rewriting.rules import (
    END,
    KEPT,
    LETTER,
    MARKS,
    START,
    Mark,
    Marks,
    Replace,
    Rule,
    fold,
    literally,
    rewrite,
)

_FOLDER = files("debiasflow.wordlists") / "people"
_WORDS = _FOLDER / "words.csv.gz"
_CONTEXT = tomllib.loads((_FOLDER / "context.toml").read_text("utf-8"))

# Of the words tried that are no name, this one cost least on STS-B and moved résumés least.
STAND_IN = "X"

# The roles in words.csv.gz, and their marks.
ORDINARY = "\ufdd1"  # Engineer, Google
COMMON = "\ufdd2"  # Emily: a name even alone and in lower case
FIRST = "\ufdd3"  # Priya: a name even alone
NAME = "\ufdd4"  # Okafor: a name beside another
GIVEN = "\ufdd5"  # Hope: a word, and a usual first name
FAMILY = "\ufdd6"  # Baker: a word, and a usual surname
EITHER = "\ufdd7"  # Rose: a word, and both
UNLIKELY = "\ufdd8"  # Ladder: a word, and a rare name
UNKNOWN = "\ufdd9"  # in no list, and shaped like a name
DOUBTFUL = "\ufdda"  # Erb: a name beside another, but in lower case it may be any short word
_ROLES = {
    "common": COMMON,
    "first": FIRST,
    "name": NAME,
    "doubtful": DOUBTFUL,
    "given": GIVEN,
    "skill": GIVEN,  # Cassandra
    "family": FAMILY,
    "either": EITHER,
}

# A word that isn't listed as a name is ordinary if it is a listed word with one of these endings,
ENDINGS = ("s", "es", "ed", "ing", "ly")
# or if it ends as technical terms do.
TECHNICAL = (
    "[A-Za-z][a-z]{2}"
    "(?:[ts]ion|ment|ness|olog(?:y|ie|ist|ic)|graph(?:y|ic|er)|[eo]tomy|ectomy|ostomy|plasty"
    "|scop(?:y|ic)|therapy|pathy|metry|[cilnrsv]ity|ical|ically|[mnrt]ics|[ao][mt]ic|genic|ional|[ei]ntal"
    "|ular|[ai]tive|[ai]ble|i[sz](?:ed|ing)|izer|ating|ated|ator|ism|[glnprt]ist|itis|osis|emia|ship|ware"
    "|work|soft|tech|omist|pril|azide|azole|mycin|cillin|statin|olol"
    # The same in Spanish, Portuguese, French and German.
    "|ería|ología|idade?|miento|amento|ateur|schaft|[hk]eit|(?:[ail]t|[eh]r|ld|kl)ung)s?"
)


def _forms(words: str) -> list[str]:
    return sorted({*words.split(), *words.upper().split()})


def _either_case(words: str) -> str:
    """As written or in capitals, with or without a mark."""
    return f"[{MARKS}]?{literally(_forms(words))}{END}"


_SPACE = "[ \xa0\u2009\u202f]{1,2}"
_APOSTROPHE = "['’\u02bc\u02bb`\xb4]"
_HYPHEN = "[-\u2010\u2011]"
_LETTERS = rf"[\p{{L}}\p{{M}}]{{1,30}}{END}"
_CLITIC = f"(?:s|S|d|ll|ve){END}"
# The rest of a word, through hyphens and apostrophes: Garcia-Lopez, Ji-sung, Ng'ang'a.
_REST = f"{_LETTERS}(?:(?:{_HYPHEN}|{_APOSTROPHE}(?!{_CLITIC}))[{MARKS}]{{0,2}}{_LETTERS}){{0,3}}"
_LISTED = COMMON + FIRST + NAME + DOUBTFUL
_ANY = _LISTED + UNKNOWN + GIVEN + FAMILY + EITHER + UNLIKELY


def _word(marks: str) -> str:
    return rf"[{marks}](?=\p{{Lu}}){_REST}"


# O'Connell, al-Farsi and So-yeon are names, whatever their parts are.
_JOINED = (
    rf"(?:(?:[ODNMLdl]|[{MARKS}]?(?:Ja|De|La|Da)){_APOSTROPHE}|[{MARKS}]?(?:[aeAE][lLd]|ul){_HYPHEN})"
    rf"[{MARKS}]?(?=\p{{Lu}}\p{{L}}){_REST}"
    rf"|(?=[{_ANY}]\p{{Lu}}\p{{L}}{{1,12}}{_HYPHEN}[{_LISTED}{GIVEN}{EITHER}]){_word(_ANY)}"
)
_SURE = f"(?:{_JOINED}|{_word(_LISTED + UNKNOWN)})"
_LIKELY = f"(?:{_JOINED}|{_word(_LISTED + UNKNOWN + GIVEN + FAMILY + EITHER)})"
_POSSIBLE = f"(?:{_JOINED}|{_word(_ANY)})"

_PARTICLE = _either_case(_CONTEXT["particles"])
_INITIAL = rf"\p{{Lu}}(?:\.-\p{{Lu}})?(?:\.{_SPACE}|\.|{_SPACE})"
_NICKNAME = f'["“(]{_word(_ANY)}["”)]{_SPACE}'
_ADDED_PARTICLE = rf"{FIRST}\p{{Ll}}{{2,6}}{_SPACE}"  # in a name that the user listed
_LINK = rf"(?:{_PARTICLE}(?:(?<=S[tT])\.)?{_SPACE}|{_INITIAL}|{_NICKNAME}|{_ADDED_PARTICLE})"
# Ann_Lee.pdf, Ann_M_Lee.pdf and Ann_de_la_Cruz.pdf, but not MAX_LEN.
_IN_FILE_NAME = rf"(?<=\p{{Ll}})_(?:(?:\p{{Lu}}|[{MARKS}]?\p{{Ll}}{{2,3}})_){{0,2}}(?=.\p{{Lu}}\p{{Ll}})"
_GAP = f"(?:{_SPACE}|{_IN_FILE_NAME}){_LINK}{{0,3}}"
_STOP = rf"(?![ \xa0]?[{LETTER}{MARKS}])"  # punctuation or the end of the line
# In "Ann Lee He has", the last word starts a sentence.
_OPENER = _either_case("He Her An Do So To My Can Will May March April June August Summer")
_MORE = f"(?:{_GAP}(?:(?!{_OPENER}){_LIKELY}|{_POSSIBLE}(?:{_STOP}|(?={_SPACE}{_word(_LISTED)})))){{0,6}}"
# In "Ann Lee, Sr. Engineer" there is no suffix.
_SUFFIX = (
    rf"(?:{_SPACE}{_either_case('Jr')}\.?|,?{_SPACE}{_either_case('Jr Sr')}(?!\.? [{MARKS}]?\p{{Lu}})\.?"
    f"|,?{_SPACE}{_either_case('II III IV')})?"
)
_TITLE = _either_case(_CONTEXT["titles"]) + rf"(?:\.{_SPACE}|\.|{_SPACE})"

# He Jiankui and Xinyi He are names, but HE WILL is none.
_FUNCTION_WORD = _either_case("He Her An Do So To My Can Oh Go")
_FULL = (
    f"{_SURE}{_GAP}{_LIKELY}"
    f"|{_word(GIVEN + EITHER)}{_GAP}{_SURE}"
    f"|(?!{_FUNCTION_WORD}){_word(GIVEN + EITHER)}{_GAP}(?!{_FUNCTION_WORD}){_LIKELY}"
    f"|{_word(COMMON + FIRST)}{_GAP}{_POSSIBLE}"
    f"|{_LIKELY}{_SPACE}{_LINK}{{1,3}}(?<![A-Z] ){_SURE}"
    rf"|{_LIKELY}{_SPACE}\p{{Lu}}\.{_SPACE}{_POSSIBLE}"
)
_AFTER_INITIALS = rf"(?<![.&/-])(?:\p{{Lu}}\.(?:-\p{{Lu}}\.)?[ \xa0]?){{1,3}}{_LINK}{{0,2}}{_LIKELY}"
_MUHAMMAD = rf"[{MARKS}]?Md\.? "  # as South Asia shortens it. In capitals it is a degree or a state.
_DEGREE = (
    r"(?:[BM]\. ?[AS]|M\. ?D|U\. ?[SK]|R\. ?N|[AP]\.M)\."
    rf"|[BM]\. ?{_either_case('Arch Com Ed Eng Pharm Phil Sc Tech')}"
)
_LINE_START = r"(?:(?<![^\n*#>])|(?<=[:#] ))"
_LINE_END = r"(?= {0,2}(?:[\r\n*<|]|(?![\s\S])))"
_HEADING_END = r"(?=[ *]{0,3}\r?\n)"

_ORGANIZATION = _either_case(_CONTEXT["organizations"])
_TRADE = _either_case(_CONTEXT["trades"])
_KIND = _either_case(_CONTEXT["kinds"])
_JOB = rf"(?:{_SPACE}[{MARKS}]?\p{{L}}{{2,20}})?{_SPACE}" + _either_case(
    " ".join(f"{job} {job.capitalize()}" for job in _CONTEXT["jobs"].split())
)
_NAMED_AFTER = (
    f"(?:{_SPACE}{_KIND}){{0,3}},?{_SPACE}{_either_case('Inc LLC LLP Ltd')}"
    rf"|(?:{_SPACE}{_KIND}){{0,3}}{_SPACE}(?![{MARKS}]?(?:University|UNIVERSITY) [{MARKS}]?(?:of|OF) )"
    rf"(?:{_ORGANIZATION}|{_TRADE}(?!{_SPACE}[{MARKS}]?\p{{Lu}}))(?!{_JOB}|[:-])"
    f"|{_SPACE}{_either_case('& and')}{_SPACE}{_either_case('Co Company Sons Associates Partners')}"
    f"|{_SPACE}{_either_case('disease syndrome virus theorem equation Disease Syndrome Virus Theorem')}"
)
_NOT_AFTER = "".join(f"(?<!{literally([form])} )" for form in _forms(_CONTEXT["prefixes"]))
_AFTER_RANK = "|".join(f"(?<={literally([form])} )" for form in _forms(_CONTEXT["ranks"]))
_STATE = _either_case(_CONTEXT["states"])


def bundled_sha256() -> str:
    """Changes with the lists and with the patterns, so that a run with new rules makes a new version."""
    patterns = [*(rule.pattern for rule in [*MENDING, *ADDRESSES, *_SHAPES]), *_NAMES]
    return bytes_sha256(_WORDS.read_bytes() + json_bytes(patterns))


@cache
def bundled() -> dict[str, frozenset[str]]:
    """The words and phrases of each role."""
    content = gzip.decompress(_WORDS.read_bytes())
    by_role = defaultdict(set)
    for role, word in list(csv.reader(content.decode().splitlines()))[1:]:
        by_role[role].add(word)
    return {role: frozenset(words) for role, words in by_role.items()}


def spellings(phrases: Iterable[str]) -> set[str]:
    """Capitals can change a word's letters, as Groß becomes GROSS."""
    mended = (rewrite(phrase, MENDING) for phrase in phrases)
    return {fold(form) for phrase in mended for form in (phrase, phrase.upper())}


def added_name_rules(names: Collection[str]) -> list[Rule]:
    """These go before `name_rules`, so that a name is hidden even where a bundled phrase holds it."""
    rules: list[Rule] = []
    # Scripts without capitals, such as Chinese, may have no spaces between words either.
    if caseless := [name for name in names if name.lower() == name.upper()]:
        rules.append(Replace(literally(caseless), STAND_IN))
    if names:
        rules.append(Marks([Mark(spellings(names), FIRST)]))
    return rules


def name_rules(first_names: Collection[str], counterparts: Collection[str]) -> list[Rule]:
    """`first_names` join the bundled ones."""
    words = bundled()
    marks = [
        Mark(words["kept"], KEPT),
        # A first name that is also a gendered word is treated like its counterpart.
        Mark((words["common"] | words["first"] | spellings(first_names)) & set(counterparts), EITHER),
        Mark(spellings(first_names), FIRST),
        *(Mark(words[role], mark) for role, mark in _ROLES.items()),
        Mark(words["rare"], UNKNOWN, lower_case=True),  # with a capital, their shape is enough
        Mark(words["unlikely"], UNLIKELY, capitalized=True),
        Mark(words["ordinary"], ORDINARY, capitalized=True, endings=ENDINGS),
    ]
    acronyms = literally(map(str.upper, words["acronym"]))
    return [
        Marks(marks),
        # Tally ERP, though Erp is a surname.
        Replace(rf"[{_LISTED}{UNLIKELY}](?<=\p{{Ll}} .)(?={acronyms}{END})", ORDINARY),
        *_SHAPES,
        *(Replace(f"{START}{pattern}", STAND_IN) for pattern in _NAMES),
        Replace(f"[{ORDINARY}-{DOUBTFUL}]", ""),
    ]


# Where a name with capitals can start. This only saves time, since most words fail it at once.
_SHORT = rf"\p{{L}}{{1,2}}(?:\.|{_APOSTROPHE}|{_HYPHEN})"
_ONSET = rf"(?=[{_ANY}](?:\p{{Lu}}|{_SHORT})|{ORDINARY}(?:{_SHORT}|Md|{_TITLE})|{KEPT}{_TITLE}|\p{{Lu}})"
_SPEAKABLE = f"(?=[A-Z]{{2,4}}{END})(?:[A-Z]?[A-Z]?[AEIOUY]{{1,2}}(?:[A-Z]|NG|[A-Z]{{1,2}}[AEIOUY])?){END}"
_SHAPES = [
    Replace(rf"{START}(?=\p{{Lu}})(?=\p{{L}}{{0,30}}(?:{TECHNICAL}|{TECHNICAL.upper()}){END})", ORDINARY),
    # Okonjo, McAnulty and OKONJO, but not PowerShell, EC2 or HTML.
    Replace(
        rf"{START}(?=(?:Ma?c|D[aeiu]|L[ae]|Ja|Van|Al|El)?\p{{Lu}}[\p{{Ll}}\p{{M}}]{{1,30}}{END}"
        rf"|(?![B-DF-HJ-NP-TV-XZ]{{2,9}}{END})(?![A-Z]{{2,4}}{END})\p{{Lu}}[\p{{Lu}}\p{{M}}ß]{{1,30}}{END})",
        UNKNOWN,
    ),
    # A short word in capitals is an acronym, unless it can be spoken and stands beside more capitals.
    Replace(
        rf"(?=[A-Z]{{2}}){START}(?={_SPEAKABLE})"
        rf"(?:(?=[A-Z]{{2,4}}{_SPACE}[{MARKS}]?\p{{Lu}}{{2}})|(?<=\p{{Lu}}{{2}} ))",
        UNKNOWN,
    ),
    Replace(rf"{START}(?=\p{{Lu}}\p{{Ll}}{{1,5}}\p{{Lu}}\p{{Ll}}{{1,4}}{END})", UNLIKELY),  # XiaoMing
    # A second mark shields what is named after someone: George Washington University.
    Replace(f"{START}{_ONSET}(?={_POSSIBLE}(?:{_GAP}{_POSSIBLE}){{0,3}}(?:{_NAMED_AFTER}))", ORDINARY),
]


def _lower(marks: str) -> str:
    return rf"[{marks}](?=\p{{Ll}}{{2}})(?!{literally(_CONTEXT['everyday'].split())}{END}){_REST}"


_SURNAME = f"[{_ANY}]{literally(_CONTEXT['surnames'].split())}{END}"
_LOWER_GAP = rf"{_SPACE}(?:\p{{Ll}}\.{_SPACE})?"

# A field of a form, or of JSON. "Company Name" is none.
_FIELDS = ("st name", f"st {ORDINARY}Name", "st_name", "stName", "ll name", f"ll {ORDINARY}Name", "urname")
_AFTER_FIELD = "|".join(
    [f"(?<={field}{colon})" for field in _FIELDS for colon in (": ", '": "')]
    + [rf"(?<={ORDINARY}Name: )(?<!\p{{L}} .{{7}})"]
)
_LAST_INITIAL = rf"(?:{_SPACE}\p{{Lu}}\.(?![{MARKS}]?\p{{L}}))?"

_NAMES = [
    # Okafor, Ngozi A.
    rf"(?=[{MARKS}\p{{Lu}}]){_LINE_START}(?:{_PARTICLE}{_SPACE}){{0,2}}{_LIKELY},{_SPACE}(?!{_STATE})"
    rf"(?:(?:{_SURE}|{EITHER}\p{{Lu}}\p{{Ll}}{{1,2}})(?:{_SPACE}{_LIKELY})?(?:{_SPACE}\p{{Lu}}\.?)?|\p{{Lu}}\.)"
    + _LINE_END,
    # After a title or in such a field, even a kept phrase is a person: Dr. Edward Jones, but not Dr. Pepper.
    rf"(?=[{MARKS}]\p{{Lu}})(?:(?:(?<=:.)|(?<=:..))(?:{_AFTER_FIELD})"
    f"(?:{_TITLE}){{0,3}}(?!{_TITLE})(?:{_word(KEPT)}|{_POSSIBLE})"
    f"|(?!{KEPT}|.MS )(?:{_TITLE}){{1,3}}{_word(KEPT)})(?:{_GAP}{_word(KEPT)}){{0,2}}{_MORE}{_SUFFIX}"
    + _LAST_INITIAL,
    # Dr. Ngozi A. Okafor, N. Okafor and Dr. Okafor, but not MS Paint.
    f"{_ONSET}(?:(?:{_TITLE}){{0,3}}(?:{_MUHAMMAD})?(?:{_FULL}|(?!{_DEGREE}){_AFTER_INITIALS})"
    f"|(?![{MARKS}]?MS )(?:{_TITLE}){{1,3}}{_LINK}{{0,3}}{_POSSIBLE}){_MORE}{_SUFFIX}",
    # Two words, of which only one is surely a name.
    f"(?!{_FUNCTION_WORD})(?:{_word(FAMILY)}{_SPACE}{_word(_LISTED)}"
    f"|{_word(UNLIKELY)}{_SPACE}{_word(NAME + DOUBTFUL)})" + _SUFFIX,
    # Nurse Okafor and Sgt. Okafor keep their rank.
    f"(?=[{NAME}{DOUBTFUL}])(?:{_AFTER_RANK}){_word(NAME + DOUBTFUL)}",
    # A citation: Okafor, N. (2021).
    rf"{_ONSET}{_LIKELY}, \p{{Lu}}\.(?: ?\p{{Lu}}\.)?(?=,? [(&][ 0-9]|,? .?(?:and|et) )",
    # A line of one word and initials, as is usual in South India: Puneeth R.
    rf"(?=[{_LISTED}{UNKNOWN}]){_LINE_START}{_SURE}(?:{_SPACE}\p{{Lu}}(?:\.?\p{{Lu}}\.|\.)?){{1,3}}{_HEADING_END}",
    # At the very top, less is enough: Okafor, Karthik GV, or a name with each part on its own line.
    rf"(?=[{_LISTED}])(?<![^ \n*#])(?<![\s\S]{{4}}){_word(_LISTED)}"
    rf"(?:\r?\n{_LIKELY}|{_SPACE}[{MARKS}]?\p{{L}}{{1,2}}\.?)?{_HEADING_END}",
    # Lower case, where a name looks like any word of another language.
    rf"(?=[{_ANY}md])(?:{_LINE_START}[{COMMON}{FIRST}{GIVEN}](?=\p{{Ll}}{{3}}){_REST}{_SPACE}"
    rf"[{_LISTED}{FAMILY}{EITHER}](?=\p{{Ll}}){_REST}{_LINE_END}"
    rf"|(?:[{MARKS}]?(?:mrs?|ms|dr)\.? {_lower(_LISTED + UNKNOWN + FAMILY)}"
    f"|{_lower(COMMON + FIRST)}{_LOWER_GAP}(?:{_lower(_LISTED + UNKNOWN + FAMILY + EITHER)}|{_SURNAME})"
    f"|{_lower(NAME + UNKNOWN + GIVEN + EITHER)}{_LOWER_GAP}{_lower(COMMON + FIRST + NAME + UNKNOWN)}"
    f"|{_lower(COMMON)})"
    f"(?:{_SPACE}{_lower(_LISTED + UNKNOWN + FAMILY)}){{0,2}})",
    # Emily and Emily R., but not San Diego, Eugene, OR, or the acronym ADA.
    rf"(?=[{COMMON}{FIRST}]){_NOT_AFTER}(?!.\p{{Lu}}{{2,3}}{END}){_word(COMMON + FIRST)}{END}"
    f"(?!, {_STATE}| {_either_case('developer Developer programmer Programmer')})" + _LAST_INITIAL,
]
