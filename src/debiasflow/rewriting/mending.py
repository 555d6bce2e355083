"""Rules that undo what a PDF does to words, so that the later rules see each word as it is usually spelt."""

import unicodedata

from debiasflow.rewriting.rules import END, LETTER, Replace

_ACCENT = "\xa8\xaf\xb8\u02c6\u02c7\u02d8-\u02dd"
_ACUTE, _DOTLESS_I = "\xb4", "\u0131"
_SINGLE = rf"\p{{L}}{END}"

MENDING = [
    # Soft hyphens, and spaces without a width.
    Replace(r"(?<=\p{Ll})" + "\u200b" + r"(?=\p{Lu})", " ", needs="\u200b"),
    Replace("\xad(?:\r?\n)?|[\u200b\u200e\u200f\u2060\ufeff]", "", needs="[\xad\u200b-\ufeff]"),
    *(
        Replace(ligature, unicodedata.normalize("NFKC", ligature), needs=ligature)
        for ligature in "\ufb00\ufb01\ufb02\ufb03\ufb04\ufb06"
    ),
    # A loose accent may stand on either side of its letter, so it is dropped. An acute can be an apostrophe.
    Replace(f"(?<=[{_ACCENT}{_ACUTE}`\u0300-\u036f]){_DOTLESS_I}", "i", needs=_DOTLESS_I),
    Replace(
        rf"[{_ACCENT}](?:(?=\p{{L}})|(?<=\p{{L}}.))"
        rf"|{_ACUTE}(?!(?:[sStdm]|ll|re|ve){END})(?:(?<![ODLdl].)|(?!\p{{Lu}}))(?:(?=\p{{L}})|(?<=\p{{L}}.))"
        r"|`(?<=\p{Ll}.)(?=[aeiou])",
        "",
        needs=f"[{_ACCENT}{_ACUTE}`]",
    ),
    Replace("(?<=\\p{L}) [\u0300-\u036f]", "", needs="[\u0300-\u036f]"),
    # S P A C E D, in four letters or more: the first space, the second, or a later one.
    Replace(
        rf" (?<=[\p{{Lu}}\p{{Ll}}] )(?<![{LETTER}'’/-]..)"
        f"(?:(?={_SINGLE} {_SINGLE} {_SINGLE})"
        rf"|(?<=\p{{L}} . )(?<!\p{{L}}....)(?={_SINGLE} {_SINGLE})"
        rf"|(?<=\p{{L}} \p{{L}} . )(?<!\p{{L}}......)(?={_SINGLE}))",
        "",
        needs=" . . .",
    ),
]
