"""The parts of a name, from however a table's column gives it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from debiasflow.rewriting.known.plain_text import LETTER, plain_text

_PARTICLES = """
    de del della di du da das do dos la las le los van von der den ter ten bin binti binte bint ibn ben
    al el ul ur abu st mac mc
"""
PARTICLES = frozenset(_PARTICLES.split())
_MAX_LENGTH = 200
_NAME_WORD = re.compile(f"{LETTER}+(?:['`]{LETTER}+)*")
_NO_PART = re.compile(
    r"^\W*(?:(?:mrs?|m[sx]|miss|dr|prof|smt)\b\.?\s*)+(?=\w)|\b(?:she|he|they)/[\w/]+"
    r"|(?<=[\s,])(?:[js]n?r|iii|ph\.?d|esq)\b|(?<=\w\w)[\s,]+(?:ii|iv|mba|cpa|pmp|rn)\W*$",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(r"NA|<NA>|NaN|nan|(?i:#?n/a|null|none|unknown)")
_CREDENTIAL = re.compile(r"\s*(?:[A-Z][a-z]?\.?){2,5}(?:-[A-Z]{1,3})?\s*")
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


@dataclass(frozen=True)
class Person:
    written: str  # the whole name, plain and in lower case
    words: tuple[str, ...]  # as written, with the given name first; some may be initials
    parts: tuple[str, ...]  # the same as plain letters in lower case
    spellings: dict[str, int]  # what to look for, and which part it spells

    def is_particle(self, index: int) -> bool:
        """Van in Nguyen Van An, but not Das in Amit Das."""
        return 0 < index < len(self.parts) - 1 and self.parts[index] in PARTICLES


@lru_cache(maxsize=4096)
def parse_person(name: str, middle: tuple[str, ...] = ()) -> Person:
    words = _words(plain_text(name), middle)
    parts = tuple(map(_letters, words))
    spellings = {part: index for index, part in enumerate(parts)}
    if not name.isascii():
        longer = _words(plain_text(name.lower().translate(_SPELT_OUT)), middle)  # Müller is also Mueller
        if len(longer) == len(words):
            spellings |= {_letters(word): index for index, word in enumerate(longer)}
        shorter = _words(name.encode("ascii", "ignore").decode(), middle)  # a PDF may lose an accented letter
        if len(shorter) == len(words):
            damaged = {_letters(word): index for index, word in enumerate(shorter) if len(word) > 3}
            spellings = damaged | spellings
    for index, part in enumerate(parts):
        if len(without_ligatures := re.sub("ff[il]?|f[il]", "", part)) > 4:  # or a ligature
            spellings.setdefault(without_ligatures, index)
        if len(part) > 5:  # and Mueller is also Muller
            spellings.setdefault(part.replace("ue", "u").replace("oe", "o"), index)
        if re.fullmatch("m[ou]hamm?[ae]d", part):
            spellings.setdefault("mohd", index)
        if len(part) > 2:  # a PDF may print bold letters twice
            spellings.setdefault("".join(letter * 2 for letter in part), index)
        if re.fullmatch("[\u4e00-\u9fff]{3,4}", part):  # no space sets off a Chinese given name
            spellings.setdefault(part[-2:], index)
        if words[index][1:2] == "'":  # O'Brien is also Brien
            spellings.setdefault(part[1:], index)
    # An initial alone could be anyone's, but a name may have nothing else, as a Chinese one has.
    spellings = {part: index for part, index in spellings.items() if len(part) > 1}
    if not spellings or any(len(part) == 1 and not part.isascii() for part in parts):
        spellings |= {"".join(order): 0 for order in (parts, parts[::-1]) if len(parts) > 1}
    return Person(plain_text(name).casefold().strip(), tuple(words), parts, spellings)


def is_person_name(name: str) -> bool:
    """False for an id, a whole text, and for what programs write in an empty cell."""
    if len(name) > _MAX_LENGTH or _NO_VALUE.fullmatch(name.strip()):
        return False
    return bool(parse_person(name).spellings)


def _words(name: str, middle: tuple[str, ...]) -> list[str]:
    first, *others = _NO_PART.sub(" ", name).split(",")
    if len(first.split()) > 1 and not first.isupper():
        others = [other for other in others if not _CREDENTIAL.fullmatch(other)]
    words = _NAME_WORD.findall(" ".join([*others, first])) or _NAME_WORD.findall(name)
    return [*words[:1], *middle, *words[1:]]


def _letters(word: str) -> str:
    return word.casefold().replace("'", "").replace("`", "")
