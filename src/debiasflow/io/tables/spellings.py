"""Which values of a column of categories are one and the same, and which stand for no value."""

import re
import unicodedata
from collections.abc import Collection

_FEMALE = {"female", "females", "woman", "women", "feminine", "fem", "f", "w"}
_MALE = {"male", "males", "man", "men", "masculine", "masc", "m"}
GENDER_WORDS = _FEMALE | _MALE
# Two of one set in a column may be one category. They are never merged, since F may be a grade.
SYNONYMS = (_FEMALE, _MALE, {"true", "t", "yes", "y", "1"}, {"false", "f", "no", "n", "0"})

# As R, pandas, SQL, JavaScript, SAS and spreadsheets write an empty cell. Here, letter case matters.
_NO_VALUE = re.compile(
    r"|NA|<NA>|NaN|nan|NaT|\\N|[-.?_]+|(?i:#?n/a|n\.a\.|null|undefined|#(null|value|ref)!)"
)
_NOT_TOLD = re.compile(r"unknown|missing|blank|un(specified|disclosed)|(prefer)?not(tosay|stated|specified)")
_REGIONS = {"eu", "europe", "emea", "apac", "asia", "latam", "africa", "oceania", "mena"}
# Signs that carry a meaning, as in C++, C#, A- and >50, are not among these.
_AROUND = " .,;:!?\"'`\u2018’“”«»()[]{}_。"


def folded(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def category_keys(values: Collection[str], role: str) -> dict[str, str]:
    """Values that differ only in case, spacing or punctuation share a key. A missing value's is empty."""
    present = {value: _plain(value) for value in values if not _NO_VALUE.fullmatch(value) and value != "None"}
    return {value: "" if _is_missing(value, present, role) else _plain(value) for value in values}


def _plain(value: str) -> str:
    text = re.sub("[\u200b\ufeff\xad]", "", re.sub("[\u2010-\u2015−]", "-", folded(value)))
    if whole := re.fullmatch(r"\+?(-?)0*([0-9]+)(?:\.0+|,00?)?", bare := text.strip(_AROUND)):
        return text if text.startswith(".") else whole[1] + whole[2]
    # Between digits, a dash or a dot matters: 1-2 is not 12.
    joined = re.sub(r"(?<=[^\W\d])[ _.-]+(?=\w)|(?<=\d)[ _.-]+(?=[^\W\d])| (?=\W)|(?<=\W) ", "", bare)
    return joined if any(map(str.isalnum, joined)) else text


def _is_missing(value: str, present: dict[str, str], role: str) -> bool:
    """`present` has the column's values that are surely not missing, with their keys."""
    keys = set(present.values())
    if value.lower() == "none" and role == "group" and len(keys & GENDER_WORDS) > 1:
        return True
    if value == "None":  # a religion, unless it stands out among numbers or words in lower case
        return len(keys) > 1 and not any(other[0].isupper() for other in present)
    if value == "NA":  # North America, Namibia or Native American, among other regions or codes
        are_codes = len(present) > 1 and all(re.fullmatch("[A-Z]{2}", other) for other in present)
        return not are_codes and _REGIONS.isdisjoint(keys)
    if value == "-":
        return "+" not in present
    return value not in present or (role == "group" and bool(_NOT_TOLD.fullmatch(present[value])))
