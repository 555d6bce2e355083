"""What the values of a column of categories mean: which are one category, and which stand for no value."""

import re
import unicodedata
from collections.abc import Collection

_GENDERS = {
    "female": {"female", "females", "woman", "women", "feminine", "fem", "f", "w"},
    "male": {"male", "males", "man", "men", "masculine", "masc", "m"},
}
_SENTIMENTS = {
    "positive": {"positive", "pos"},
    "negative": {"negative", "neg"},
    "neutral": {"neutral", "neu"},
}
_TRUTHS = {"true": {"true", "t", "yes", "y", "1"}, "false": {"false", "f", "no", "n", "0"}}
GENDER_WORDS = set().union(*_GENDERS.values())
KNOWN_WORDS = GENDER_WORDS.union(*_SENTIMENTS.values(), *_TRUTHS.values()) - {"0", "1"}

# As R, pandas, SQL, JavaScript, SAS and spreadsheets write an empty cell.
_NO_VALUE = re.compile(r"|[<#]?na>?|#?n/a|nan|nat|null|nil|undefined|\\n|#(null|value|ref|name)|[-.?_]+")
_NOT_TOLD = re.compile(
    r"unk(nown)?|missing|blank|un(specified|disclosed)|(prefer)?not(tosay|stated|specified)"
)
_REGIONS = {"eu", "europe", "emea", "apac", "asia", "latam", "sa", "af", "africa", "oc", "oceania", "mena"}
# Signs that carry a meaning, as in C++, C#, A- and >50, are not among these.
_AROUND = " .,;:!?\"'`\u2018’“”«»()[]{}_。"


def folded(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def meanings(values: Collection[str], role: str) -> dict[str, str]:
    """A key for each value. The values of one category share theirs, and a missing value's is empty."""
    keys = {value: _plain(value) for value in values}
    told = {value: key for value, key in keys.items() if not _NO_VALUE.fullmatch(key) and key != "none"}
    keys = {value: "" if _is_missing(value, key, told, role) else key for value, key in keys.items()}
    present = set(keys.values()) - {""}
    families = [_SENTIMENTS]
    # A letter or a digit stands for a word only among such words: F may be a grade.
    if present <= set().union(*_TRUTHS.values()):
        families.append(_TRUTHS)
    elif any(len(key) > 1 for key in present & GENDER_WORDS):
        families.append(_GENDERS)
    words = {each: word for family in families for word, spelled in family.items() for each in spelled}
    return {value: words.get(key, key) for value, key in keys.items()}


def _plain(value: str) -> str:
    text = re.sub("[\u200b\ufeff\xad]", "", re.sub("[\u2010-\u2015−]", "-", folded(value)))
    if whole := re.fullmatch(r"\+?(-?)0*([0-9]+)(?:\.0+|,00?)?", bare := text.strip(_AROUND)):
        return text if text.startswith(".") else whole[1] + whole[2]
    # Between digits, a dash or a dot matters: 1-2 is not 12.
    joined = re.sub(r"(?<=[^\W\d])[ _.-]+(?=\w)|(?<=\d)[ _.-]+(?=[^\W\d])| (?=\W)|(?<=\W) ", "", bare)
    return joined if any(map(str.isalnum, joined)) else text


def _is_missing(value: str, key: str, told: dict[str, str], role: str) -> bool:
    """`told` has the column's values that are surely not missing, with their keys."""
    if key == "none":
        # A usual label, and a religion. Python's None stands out among numbers or words in lower case.
        others = set(told.values())
        stands_out = value == "None" and len(others) > 1 and not any(each[0].isupper() for each in told)
        return stands_out or (role == "group" and len(others & GENDER_WORDS) > 1)
    if value == "NA":  # North America, or Namibia
        are_countries = len(told) > 3 and all(re.fullmatch("[A-Z]{2}", each) for each in told)
        return not are_countries and _REGIONS.isdisjoint(told.values())
    if key == "-":
        return "+" not in told
    return value not in told or (role == "group" and bool(_NOT_TOLD.fullmatch(key)))
