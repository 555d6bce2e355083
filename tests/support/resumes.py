"""Seeded résumés that carry their person's name as real ones do, made from the tables in ../shared/data.

A résumé is a template, so that the same one can be given to different people.
"""

import random
import re
import unicodedata
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import pandas as pd

DATA = Path(__file__).parents[3] / "shared" / "data"
RACES = ("asian_pacific", "black", "hispanic", "white")
ACCENTS = {"a": "á", "e": "é", "i": "í", "o": "ó", "n": "ñ", "u": "ü"}
HEADINGS = ("{full}", "{upper}", "**{full}**", "# {full}", "Name: {full}", "{broken}", "{spaced}", "{pdf}")
CONTACTS = (
    "{mail}@example.com | +1 555 0100",
    "Email me: example.com/r/{wrapped}/10e7a8cb732bc43a",
    "linkedin.com/in/{slug} | github.com/{handle}",
    "Portfolio: https://{joined}.dev",
    "Skype: {handle}",
)
CLOSINGS = (
    "References for {alone} are available on request.",
    "{alone}'s work won an award.",
    "Publication: {cited} (2021). Scaling a team.",
    "Attached: {file}_Resume.pdf",
    "I declare that the above is true.\n({full})",
    "{full} - Page 2",
)


class Person(NamedTuple):
    words: list[str]
    column: str  # the name as the table gives it


@cache
def table(name):
    return pd.read_csv(DATA / f"{name}.csv.gz", keep_default_na=False)


@cache
def _census(name, race):
    names = table(name)
    return list(names["name"].str.title()), list(accumulate(names["count"] * names[race]))


def draw_person(draw):
    race = draw.choice(RACES)

    def name(kind):
        names, weights = _census(kind, race)
        return draw.choices(names, cum_weights=weights)[0]

    first, middle, last, other = map(name, ["first-names", "first-names", "surnames", "surnames"])
    accented = re.sub("[aeionu]", lambda letter: ACCENTS[letter[0]], last, count=1)
    words = draw.choice(
        [
            *[[first, last]] * 4,
            [first, last[0]],
            [first, middle[0], last[0]],
            [first, middle, last],
            [first, f"{middle[0]}.", last],
            [first, f"{last}-{other}"],
            [first, f"O'{last}"],
            [first, "de", "la", last],
            [first, accented],
            [first],
        ]
    )
    usual = " ".join(words)
    inverted = f"{words[-1]}, {' '.join(words[:-1])}".strip(", ")
    return Person(words, draw.choice([usual, usual, usual.upper(), inverted, f"Dr. {usual}"]))


def draw_template(draw, body=None):
    """`body` is by default one of the résumés, with some technologies as further skills."""
    if body is None:
        skills = ", ".join(draw.sample(_technologies(), 8))
        body = draw.choice(list(table("resumes")["text"])).split("\n", 1)[1] + f"\nTools: {skills}"
    body = body.replace("{name}", "").replace("{", "{{").replace("}", "}}")
    return "\n".join(
        [draw.choice(HEADINGS), *draw.sample(CONTACTS, 2), "", body, "", *draw.sample(CLOSINGS, 2)]
    )


def filled(template, person, draw):
    """Each person makes their handles in their own way."""
    full = " ".join(person.words)
    plain = re.sub("['.]", "", unaccented(full)).split()
    first, last, number = plain[0].lower(), plain[-1].lower(), draw.randrange(10, 9999)
    handles = [f"{first}{last}", f"{first}_{last[0]}", f"{first}{number}"]
    if len(last) > 1 and last != first:
        handles += [f"{first[0]}{last}{number}", f"{first}.{last}{number}"]
    link = "-".join(plain)
    cut = draw.choice([link.find("-") + 1, draw.randrange(len(link))])
    return template.format(
        full=full,
        upper=full.upper(),
        broken=full.replace(" ", "\n", 1),
        spaced="  ".join(" ".join(word) for word in full.upper().split()),
        pdf=re.sub("(.)\u0301", "\xb4\\1", unicodedata.normalize("NFD", full)).replace("ff", "\ufb00"),
        mail=draw.choice(handles),
        handle=draw.choice(handles).replace(".", "-"),
        wrapped=f"{link[:cut]}\n{link[cut:]}",
        slug=link.lower() + draw.choice(["", f"-{number}a1b"]),
        joined=link.lower().replace("-", ""),
        file="_".join(plain),
        alone=draw.choice([word for word in (person.words[0], person.words[-1]) if len(word) > 1]),
        cited=f"{person.words[-1]}, {full[0]}." if len(last) > 1 < len(plain) else full,
    )


def unaccented(text):
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def resumes(count, seed=0):
    """Each is its template, its person and its text."""
    draw = random.Random(seed)
    for _ in range(count):
        template, person = draw_template(draw), draw_person(draw)
        yield template, person, filled(template, person, draw)


@cache
def _technologies():
    return list(table("technologies")["name"])
