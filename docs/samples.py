"""Writes small files for trying the guides: `python docs/samples.py FOLDER`.

The word vectors are the tests' excerpt of GloVe. Everything else is made up, with its bias put in on purpose:
nine in ten nurses are women, and nine in ten surgeons are men.
"""

import itertools
import random
import shutil
import sys
from pathlib import Path

import pandas as pd

import debiasflow

EXCERPT = Path(__file__).parents[1] / "tests" / "data" / "glove.6B.50d.excerpt.txt.gz"
TOPICS = {
    "nurse": ["care", "children", "health", "families", "recovery", "education", "prevention", "nutrition"],
    "surgeon": ["surgery", "heart", "knee", "brain", "injuries", "cancer", "trauma", "bone"],
}
PRONOUNS = {"female": ("She", "her"), "male": ("He", "his")}
COUNTS = {
    ("nurse", "female"): 900,
    ("nurse", "male"): 100,
    ("surgeon", "female"): 100,
    ("surgeon", "male"): 900,
}
SKILLS = {
    "accountant": ["tax returns", "audits", "payroll", "monthly reports"],
    "software engineer": ["Python", "databases", "mobile apps", "cloud services"],
}
PEOPLE = [
    "Tanisha Jefferson", "Greg Baker", "Priya Nair", "Ramon Gutierrez", "Emily Walsh", "Wei Zhang",
    "Jamal Robinson", "Ana Maria Lopez", "Todd Schmidt", "Linh Pham", "Ngozi Okafor", "Sean Murphy",
]  # fmt: skip


def biographies() -> pd.DataFrame:
    draw, rows = random.Random(0), {}
    for (label, group), count in COUNTS.items():
        subject, possessive = PRONOUNS[group]
        # A topic comes from the text's own job three times in four.
        topics = [*itertools.chain(*TOPICS.values()), *TOPICS[label] * 2]
        total = len(rows) + count
        while len(rows) < total:
            a, b, c, d = draw.choices(topics, k=4)
            text = f"{subject} works on {a}, {b} and {c}, and {possessive} research is on {d}."
            rows.setdefault(text, (text, label, group))
    return pd.DataFrame(rows.values(), columns=["text", "label", "group"]).sample(frac=1, random_state=0)


def resumes() -> pd.DataFrame:
    careers = [(job, pair) for job, skills in SKILLS.items() for pair in itertools.combinations(skills, 2)]
    rows = []
    for name, (job, (first, second)) in zip(PEOPLE, careers, strict=True):
        given, *_, surname = name.split()
        heading = f"{name.upper()}\n{given[0].lower()}{surname.lower()}@example.com"
        summary = f"{name} is an experienced {job}. She has worked on {first} and {second}."
        rows.append((name, f"{heading}\n{summary}"))
    return pd.DataFrame(rows, columns=["name", "text"])


def write_samples(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(EXCERPT, folder / "glove.txt.gz")
    texts = biographies()
    texts.to_csv(folder / "texts.csv", index=False)

    vectors = debiasflow.MeanVectorizer(debiasflow.read(EXCERPT)).transform(texts["text"])
    records = pd.DataFrame({"id": range(len(texts)), "embedding": list(vectors)})
    records.assign(gender=texts["group"].values, job=texts["label"].values)[:1600].to_parquet(
        folder / "today.parquet"
    )
    records[1600:].to_parquet(folder / "tomorrow.parquet", index=False)

    resumes().to_csv(folder / "resumes.csv", index=False)
    pd.DataFrame({"text": [f"We are hiring a senior {job}." for job in SKILLS]}).to_csv(
        folder / "jobs.csv", index=False
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_samples(Path(sys.argv[1]))
