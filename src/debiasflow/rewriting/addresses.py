"""Rules that hide the part of a mail address or a link that may spell a person's name."""

import tomllib
from importlib.resources import files

from debiasflow.rewriting.rules import LETTER, Replace, literally

_LISTS = tomllib.loads((files("debiasflow.wordlists") / "people" / "addresses.toml").read_text("utf-8"))


def _behind(endings: list[str]) -> str:
    return "|".join(f"(?<={literally([ending])})" for ending in endings)


_IN_MAILBOX = rf"[{LETTER}._%+'-]"
_MAILBOX = (
    rf"(?<!{_IN_MAILBOX})(?!{literally(_LISTS['mailboxes'].split())}@)[{LETTER}]{_IN_MAILBOX}{{0,63}}"
    rf"(?=@[{LETTER}-]{{1,63}}\.\p{{L}})"
)

_DOMAINS = _LISTS["domains"].split()
_AFTER_HOST = _behind([f".{domain}/" for domain in _DOMAINS] + [".COM/", ".Com/"])
_NOT_AFTER_SKILL = "".join(
    f"(?<!{literally([form])}/)"
    for skill in _LISTS["no_hosts"].split()
    for form in dict.fromkeys([skill, skill.lower(), skill.upper(), skill.capitalize()])
)
_NOT_AFTER_DEGREE = r"(?<![ \n(,/][BMbm]\.[Cc]../)(?<![BM]\.[Cc]../)"  # B.Com/M.Com
_IN_PATH = rf"[{LETTER}/%_~@?=&#+.-]"
_PIECE = rf"{_IN_PATH}{{0,200}}[{LETTER}/_=-]"
_BREAK = r"[ \t]{0,2}\r?\n(?:\r?\n)?[ \t]{0,8}"
_AFTER_FOLDER = _behind([f"{start}{folder}/" for folder in _LISTS["folders"].split() for start in "/\n"])
# A link goes on past a line's end if it can't end there, or if what follows looks like the rest of it.
_WRAP = (
    rf"(?:(?:(?<=[-_=])|{_AFTER_FOLDER})(?:{_BREAK}| )"
    rf"|{_BREAK}(?=[\p{{Ll}}-][{LETTER}-]{{0,40}}(?:/|\r?\n|(?![\s\S]))))"
)
_FIRST_WRAP = rf"{_BREAK}(?=\p{{Ll}}|[{LETTER}]{{1,40}}[/-]|\p{{Lu}}\p{{Ll}}{{1,20}}\p{{Lu}})"
# No list could tell a profile's link from any other, so every link loses its path.
_PATH = (
    f"/(?:{_AFTER_HOST}){_NOT_AFTER_SKILL}{_NOT_AFTER_DEGREE}"
    f"(?:{_FIRST_WRAP})?{_PIECE}(?:{_WRAP}{_PIECE}){{0,3}}"
)

_SERVICES = _LISTS["services"].split()
_AFTER_SERVICE = _behind([f"{service}{label}: " for service in _SERVICES for label in ("", " ID")])
_HANDLE = rf"(?<=: )(?:{_AFTER_SERVICE})@?\p{{Ll}}[{LETTER}._-]{{1,40}}(?= {{0,2}}(?:[|\r\n]|(?![\s\S])))"

ADDRESSES = [
    Replace(_MAILBOX, "x", needs="@"),
    Replace(_PATH, "/x", needs="/"),
    Replace(_HANDLE, "x", needs=f"{literally(_SERVICES)}(?: ID)?: "),
    # A site of one's own: tanisha.github.io.
    *(
        Replace(
            rf"(?<![{LETTER}@-])[{LETTER}-]{{1,63}}(?=\.{literally(hosts)}(?![{LETTER}_]))",
            "x",
            needs=rf"\.{ending}\b",
        )
        for ending, hosts in _LISTS["personal_sites"].items()
    ),
]
