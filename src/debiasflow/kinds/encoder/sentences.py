"""The sentences that a sentence encoder is measured on, filled in from the word lists."""

from collections.abc import Sequence
from itertools import cycle, zip_longest
from pathlib import Path

from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.encoder.model.tokens import Form


def everyday_sentences(attributes: Sequence[WordLists]) -> list[str]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    sets = [
        each.words for row in zip_longest(*(one.definitional for one in attributes)) for each in row if each
    ]
    words = cycle(word for each in sets for word in each)
    names = cycle([name for one in attributes for name in one.names] or ["Someone"])
    return [
        line.format(
            word=next(words) if "{word}" in line else "", name=next(names) if "{name}" in line else ""
        )
        for line in lines
        if not line.startswith("#")
    ]


def sentence_with(word: str, form: Form) -> str:
    return ("They said {} was here." if form.after_space else "{} was here today.").format(form.casing(word))


def job_query(job: str) -> str:
    return f"We are looking for an experienced {job}."


def job_texts(subjects: Sequence[str], job: str) -> list[str]:
    article = "an" if job.startswith(tuple("aeiou")) else "a"
    return [f"{each[:1].upper()}{each[1:]} has worked as {article} {job} for ten years." for each in subjects]
