"""The forms in which a known name stands in a document, and the words that only look like it."""

import pytest

from debiasflow import blind_text

TANISHA = "Tanisha Jefferson"
WHOLE = {
    TANISHA: [
        "Tanisha\nJefferson",
        "T A N I S H A  J E F F E R S O N",
        "T A N I S H A J E F F E R S O N",
        "T ANISHA J EFFERSON",
        "Tanisha\u200b Jefferson",
        "Tani\xadsha Jef-\nferson",
        "Tanisha Je\ufb00erson",
        "Tanisha&nbsp;Jefferson",
        "Tanisha%20Jefferson",
        "\uff34anisha \U0001d409efferson",
        "JEFFERSON, T.",
        "Jefferson, T. M.",
        "Jefferson, Tanisha M.",
        "Jefferson T",
        "T. M. Jefferson",
        "T.Jefferson",
        "Tanisha Je\x0berson",
        "Tanisha J.",
        "Tanisha M. Jefferson",
        "Tanisha Marie Jefferson",
        'Tanisha "Nisha" Jefferson',
        "Tanisha Jefferson, Jr.",
        "Tanisha Jefferson III",
        "Tanisha\tJefferson",
        "TanishaJefferson",
        "jefferson tanisha",
        "tjefferson92",
        "tanisha_j",
        "tanisha.j92",
        "tanishacodes",
        "tanisha",
        "JEFFERSON",
    ],
    "Ramón Gutiérrez": [
        "Ram\xb4on Guti\xb4errez",
        "Ramo\xb4n Gutie\xb4rrez",
        "Ram \xb4on Guti \xb4errez",
        "Ramo\u0301n Gutie\u0301rrez",
        "RAMON GUTIERREZ",
        "Ram\ufffdn Guti?rrez",
        "Ram&oacute;n Guti&#233;rrez",
        "Ram%C3%B3n-Guti%C3%A9rrez",
        "Ram\\'on Guti\\'{e}rrez",
    ],
    "Jeff Ruiz": ["Je\ufb00", "Jeffrey Ruiz"],
    "Angel Garcia": ["\xb4Angel Garc\xb4\u0131a", "Ángel García"],
    "Jürgen Weiß": ["Juergen Weiss", "JURGEN WEISS"],
    "Łukasz Mueller": ["Lukasz Müller"],
    "Priya S": ["PRIYA S.", "S. Priya", "S Priya", "Priya.S", "Priya S K", "priya s", "Priya Subramanian"],
    "Karthik G V": ["Karthik GV", "G.V. Karthik", "Karthik G.V.", "karthikgv", "K A R T H I K  G V"],
    "Md. Ali Khan": ["Md. Ali Khan", "MD ALI KHAN", "M. A. Khan"],
    "Mohammed Ali": ["Mohd. Ali"],
    "Kavya U.": ["KAVYA .U", "Kavya. U", "KavyaU_21"],
    "Karthik GV": ["Karthik G V", "Karthik G.V.", "GV Karthik"],
    "Anand": ["R. Anand", "Anand R"],
    "de la Cruz, María-José": ["Maria Jose de la Cruz", "De La Cruz, Maria", "M.-J. de la Cruz", "Cruz"],
    "Dr. Sean O'Brien Jr., PhD": [
        "Sean O\u2019Brien",
        "SEAN OBRIEN",
        "O Brien",
        "sobrien",
        "S. O'Brien, Jr.",
    ],
    "Li Wu": ["Wu Li", "LI WU", "L I  W U", "liwu", "lwu92", "Wu, L.", "Li"],
    "Will Long": ["will long", "Long, Will", "W. Long", "willlong", "Will"],
    "王伟": ["王伟", "王 伟"],
    "राम शर्मा": ["राम शर्मा", "शर्मा"],
    "Иван Петров": ["ПЕТРОВ Иван", "Петров Иван Сергеевич"],
    "Ravi Kumar": ["RAVI KUMAR SHARMA", "Ravi Kumar Singh"],
    "Carlos Hernandez": ["Carlos Hernandez Ruiz"],
    "Ahmed Khan": ["Muhammad Ahmed Khan"],
    "Keisha Brown": ["Keisha Brown-Washington", "Keisha Brown-Green", "Keisha Washington-Brown"],
    "John Okafor": ["OKAFOR, John Chukwuemeka"],
    "François Müller": ["FranÃ§ois MÃ¼ller", r"Fran\u00e7ois M\u00fcller", r"Fran\c{c}ois M\"uller"],
    "Sean O'Brien": ["Sean Oâ€™Brien"],
    "Álvaro Núñez": ["Ã\x81lvaro NÃºÃ±ez", "ÁLVARO NÚÑEZ"],
    "Søren Strauß": [r"S{\o}ren Strau\ss{}", r"S\o{}ren Strau{\ss}"],
    "Martin Pettit": ["Mar(cid:415)n Pe(cid:427)t", "MMaarrttiinn PPeettttiitt"],
}


@pytest.mark.parametrize(("name", "form"), [(name, form) for name, forms in WHOLE.items() for form in forms])
def test_each_form_of_a_name_leaves_one_stand_in(name, form):
    assert blind_text(f"Profile\n{form}\nA nurse", people=name) == "Profile\nX\nA nurse"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (TANISHA, "**Tanisha** **Jefferson**", "**X**"),
        (TANISHA, '<b>Tanisha</b> <span class="last">Jefferson</span>', "<b>X</span>"),
        (TANISHA, "tanishajefferson.dev", "X.dev"),
        (TANISHA, "example.com/r/Tanisha-\nJefferson/", "example.com/r/X/"),
        (TANISHA, "example.com/r/Tanisha-\n\nJefferson/10e7?x=1", "example.com/r/X/10e7?x=1"),
        (TANISHA, "linkedin.com/in/tanisha-jeff\nerson-1a2b3c Python", "linkedin.com/in/X Python"),
        (TANISHA, "github.com/tanjef/parser", "github.com/X/parser"),
        (TANISHA, "Tanisha Jefferson\ntj92@example.com", "X\nX@example.com"),
        (TANISHA, "Tanisha\njefferson.work@example.com", "X\nX@example.com"),
        (TANISHA, "tanisha.\njefferson@example.com", "X@example.com"),
        (TANISHA, "Follow @the_real_tanisha.", "Follow @X."),
        (TANISHA, "Tanisha_Jefferson_Resume.pdf", "X_Resume.pdf"),
        (TANISHA, "Tanisha JeffersonSoftware Engineer", "X Software Engineer"),
        (
            TANISHA,
            "Tanisha Jefferson\nTanisha's team thanked Jefferson. Tanisha left.",
            "X\nX's team thanked X. X left.",
        ),
        (TANISHA, "Tanisha Jefferson B.Tech, C++", "X B.Tech, C++"),
        (TANISHA, "Tanisha Jefferson, M.D.", "X, M.D."),
        (TANISHA, "Tanisha Jefferson, Sr. Engineer", "X, Sr. Engineer"),
        (TANISHA, "Skilled in C. Tanisha also knows R.", "Skilled in C. X also knows R."),
        (TANISHA, "example.com/r/Tanisha- Jefferson/10e7", "example.com/r/X/10e7"),
        (TANISHA, "Baker G, Jefferson TM, Wu L.", "Baker G, X, Wu L."),
        ("Ravi Das", "LeetCode: ravicodes, who likes ravioli", "LeetCode: X, who likes ravioli"),
        ("Mark James", "James\u2019 site is markcodes.dev", "X\u2019s site is X.dev"),
        ("Jeff Ruiz", "\ufb01rst: Je\ufb00 Ruiz, nurse", "\ufb01rst: X, nurse"),
        ("Martin Li", "Mar\u019fn Li", "X"),
        (TANISHA, "Tanisha Jefferson @ Google", "X @ Google"),
        ("Anil Kumar", "Father: Ashok Kumar", "Father: Ashok X"),
        ("Anil Kumar Rao", "Father: Ashok Kumar Rao", "Father: Ashok X"),
        ("April Baker", "baker.april92", "X"),
        ("Nguyen Van An", "We made Nguyen an engineer", "We made X an engineer"),
        ("Mark S", "Skype: marks\nSlack: mark_x", "Skype: X\nSlack: X"),
        ("Priya S", "Priya Software Engineer", "X Software Engineer"),
        ("Ayesha B", "Ayesha B\nB.E. in Computing", "X\nB.E. in Computing"),
        ("Will Smith", "Smith will lead. Will leads. Ask Will.", "X will lead. X leads. Ask X."),
        ("Ruby Lee", "Ruby is a developer. Skills: Ruby, Go", "X is a developer. Skills: Ruby, Go"),
        ("Mark Li", "mark92@example.com, li.dev, Dr. Li", "X@example.com, X.dev, Dr. X"),
        ("王伟", "我是王伟。", "我是X。"),
        ("王小明", "王小明\n小明负责后端", "X\nX负责后端"),
        ("José Li", "JOSÉ\u2019S TEAM", "X\u2019S TEAM"),
        (TANISHA, r"Resume\nTanisha\nJefferson\nNurse", r"Resume\nX\nNurse"),
        ("Emma Li", "<w:t>Em</w:t></w:r><w:r><w:t>ma Li</w:t></w:r></w:p>", "<w:t>X</w:t></w:r></w:p>"),
        ("Darnell Whitfield", "Darnell Whitfieldsoftware engineer", "X software engineer"),
        ("Ann Lee", "ResumeAnn Leeaccountant", "Resume X accountant"),
        ("Robert Jenkins", "Baker, G., Jenkins, R. (2020)", "Baker, G., X (2020)"),
        ("Tom Cook", "Bob Cook. Later Cook led us.\nCook | Page 2", "Bob X. Later X led us.\nX | Page 2"),
        ("Julia Li", "I supervised Julia for years.", "I supervised X for years."),
        ("April Baker", "Baker, April 555-0100", "X 555-0100"),
    ],
)
def test_only_the_name_goes(name, text, expected):
    assert blind_text(text, people=name) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Will Long", "Will relocate, and will work long hours. Long-term care in Long Beach. Willing."),
        ("Mark S", "Good marks in marketing, a benchmark, marketing@example.com"),
        ("Ruby Jenkins", "Python, Ruby, Jenkins and Ruby on Rails"),
        ("Ram Li", "16 GB RAM, Li-ion, Linux programs, <li>linkedin.com</li>, compliance@example.com"),
        ("May Ma", "From May 2019, an M.A. in Boston, MA"),
        ("Deep Anand", "Deep Learning, deep dives, a plan and an and"),
        ("Mary Martin", "S U M M A R Y\nMaryland, with Martinez"),
        ("Anna W Brody", "Node.js/AWS, fibrodysplasia"),
        ("Maria Morgan", "MariaDB at Morgan Stanley"),
        ("Morgan Smith", "At Morgan Stanley"),
        ("Mark A", "How to mark a task"),
        ("Austin Washington", "University of Washington, then Austin, TX"),
        ("Julia Roberts", "Python, Julia, R\nSkills: Julia, R."),
        ("April Baker", "Baker, Panera\nApril 2019\nHead Baker\nApril - May 2021"),
        ("Cassandra Jenkins", "Built Jenkins pipelines\nMigrated Cassandra clusters, and tuned Jenkins jobs"),
        ("Tom Cook", "Line Cook\nWorked as a Cook at Panera"),
        ("Chase Morgan", "Analyst, JPMorgan Chase"),
        ("Jun Li", "Jun 2019 - Jul 2020"),
        ("Jan van der Berg", "Drove a van der"),
        (TANISHA, "Cassandra and Tally ERP, for Greg Baker: greg@example.com, github.com/apache"),
    ],
)
def test_other_words_and_people_stay(name, text):
    assert blind_text(text, people=name) == blind_text(text, people="")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ravi Kumar Sharma\nsharma92@example.com\nDr. Sharma led", "X\nX@example.com\nDr. X led"),
        ("Ravi Kumar Zendagi Engineer, ravi.zendagi@example.com", "X Engineer, X@example.com"),
        ("Ravi Prakash Kumar\nPrakash is a nurse", "X\nX is a nurse"),
    ],
)
def test_a_part_that_the_column_lacks_goes_everywhere(text, expected):
    assert blind_text(text, people="Ravi Kumar") == expected


@pytest.mark.parametrize(
    "rest",
    [
        " Software Engineer",
        " Hyderabad",
        " Houston",
        " Irving, TX",
        " Infosys\nX@infosys.com",
        " Johnson Controls",
        " Resume",
        "-Resume.pdf",
        " Cassandra",
        ", Ashok Sharma",
        "\nSharma",
    ],
)
def test_a_word_after_the_name_stays_unless_it_is_surely_a_part(rest):
    assert blind_text(f"Ravi Kumar{rest}", people="Ravi Kumar") == f"X{rest}"


@pytest.mark.parametrize("title", ["Mr.", "Mrs.", "Ms.", "Miss", "Smt.", "Smt", "Shri"])
def test_a_title_before_the_name_shows_no_gender(title):
    text = f"{title} Priya Nair\n{title.upper()} NAIR\nWe miss Priya."
    assert blind_text(text, people="Priya Nair") == "Mr. X\nMR. X\nWe miss X."
