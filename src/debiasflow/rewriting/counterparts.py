"""Rules that give counterparts, such as stepmother and stepfather, one spelling."""

from collections.abc import Iterable, Sequence

from debiasflow.rewriting.rules import END, KEPT, START, Replace, Rule, Swap, literally

CASINGS = (str.lower, str.capitalize, str.title, str.upper)
# Milliseconds, a degree and Microsoft, far more often than a title.
_NEVER_SWAPPED = frozenset({"ms", "MS"})
# Minutes of meeting, a student information system and the like, unless the sentence is shouted: MY MOM.
_ACRONYMS = frozenset({"CHAP", "GAL", "GALS", "LASS", "MME", "MOM", "MOMS", "MUM", "SIS"})
_NOT_SHOUTED = "".join(f"(?<!{word} )" for word in ("MY", "OUR", "HER", "HIS", "THEIR", "THE"))
OTHER_MEANINGS = _NEVER_SWAPPED | _ACRONYMS


def counterpart_rules(sets: Iterable[Sequence[str]]) -> list[Rule]:
    """Single words go first, which settles most phrases: ex-wife needs no rule beside wife."""
    joined = _joined([spelling(word) for word in words] for words in sets)
    words = _swap((word, chosen) for word, chosen in joined.items() if word.isalpha())
    phrases = [(words.apply(phrase), words.apply(chosen)) for phrase, chosen in joined.items()]
    acronyms = Replace(
        f"{START}(?={literally(_ACRONYMS)}{END}){_NOT_SHOUTED}", KEPT, needs=literally(_ACRONYMS)
    )
    swaps = [words, _swap(pair for pair in phrases if not pair[0].isalpha())]
    return [acronyms, *(swap for swap in swaps if swap.words)]


def spelling(word: str) -> str:
    """As in a text. A title's dot may end a sentence too, so it stays."""
    return word.lower().replace("_", " ").removesuffix(".")


def _joined(sets: Iterable[Sequence[str]]) -> dict[str, str]:
    """Sets that share a word become one, for which the first set's last word stands."""
    members: dict[str, list[str]] = {}
    for words in sets:
        known = [member for word in words for member in members.get(word, [])]
        union = list(dict.fromkeys([*known, *reversed(words)]))
        members |= dict.fromkeys(union, union)
    return {word: min(union, key=lambda member: not member.isalpha()) for word, union in members.items()}


def _swap(pairs: Iterable[tuple[str, str]]) -> Swap:
    forms = {casing(old): casing(new) for old, new in pairs if old and old != new for casing in CASINGS}
    return Swap({old: new for old, new in forms.items() if old not in _NEVER_SWAPPED})
