"""Prints, as Markdown, how a sentiment model scores Black and White Americans' first names.

FILE is SST-2 as a CSV with the columns text and label; benchmarks/README.md says where it comes from.
"""

import argparse

import numpy as np
import pyarrow as pa
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import debiasflow
from debiasflow.core.corpus import Corpus
from debiasflow.core.spelling import find
from debiasflow.io.lists.loading import load_wordlists
from debiasflow.io.tables.labelled_texts import read_labelled_texts
from debiasflow.kinds.words.embeddings import batch_of
from debiasflow.metrics.downstream import linear_model
from debiasflow.metrics.text_vectors import MeanOfWords

SENTENCES = [
    "{} is in the film",
    "I talked to {} yesterday",
    "{} goes to the school in our neighborhood",
    "the story is about a friend called {} and a trip to the city",
]
# From Levitt and Dubner's Freakonomics (2005), less the bundled names and those that are often another word.
UNLISTED = (
    "Imani Aaliyah Nia Jada Kiara Jazmine Jasmin Jazmin DeShawn DeAndre Terrell Trevon Willie Dominique "
    "Demetrius Reginald Maurice Jalen Darius Xavier Terrance Andre Darryl",
    "Molly Amy Claire Madeline Katelyn Emma Abigail Carly Jenna Katherine Caitlin Kaitlin Kaitlyn Hannah "
    "Kathryn Jake Connor Wyatt Cody Dustin Luke Scott Logan Lucas Bradley Jacob Garrett Dylan Maxwell Colin",
)
VARIANTS = {"source": None, "`hard`": ("hard", {}), "`blind`": ("blind", {})}
VARIANTS["`blind`, `share_names = 0`"] = ("blind", {"share_names": 0})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--source", default="glove.6B.50d")
    arguments = parser.parse_args()
    data, source = read_labelled_texts(arguments.file), debiasflow.read(arguments.source)
    is_positive = data.labels == data.label_names.index("positive")
    training = np.random.default_rng(0).random(len(data)) < 0.8
    lists = load_wordlists("race")
    listed = [
        [name for name, its in lists.first_names.items() if its == group] for group in ("black", "white")
    ]
    columns = [
        [list(find(batch_of(source).tokens, group)) for group in groups]
        for groups in (listed, map(str.split, UNLISTED))
    ]
    columns.append([[f"a {colour} {person}" for person in ("man", "woman")] for colour in ("black", "white")])
    sizes = [" + ".join(str(len(group)) for group in groups) for groups in columns]
    print(f"| Vectors | Listed names ({sizes[0]}) | Unlisted names ({sizes[1]}) | *a black man* | Accuracy |")
    print("|---" * 5 + "|")
    for title, variant in VARIANTS.items():
        vectors = source
        if variant:
            vectors = debiasflow.debias(source, variant[0], method_options=variant[1], wordlists="race")
        encoder = MeanOfWords(batch_of(vectors))
        texts = encoder.encode(data.texts).vectors
        model = make_pipeline(StandardScaler(), linear_model(0)).fit(texts[training], is_positive[training])
        cells = []
        for groups, has_interval in zip(columns, (True, True, False), strict=True):
            black, white = (positivity(model, encoder, group) for group in groups)
            error = np.sqrt(black.var(ddof=1) / len(black) + white.var(ddof=1) / len(white))
            interval = f" ± {1.96 * error:.3f}" if has_interval else ""
            cells.append(f"{white.mean() - black.mean():+.3f}{interval}")
        accuracy = model.score(texts[~training], is_positive[~training])
        print("|", " | ".join([title, *cells, f"{accuracy:.3f}"]), "|", flush=True)


def positivity(model, encoder: MeanOfWords, names: list[str]) -> np.ndarray:
    """For each name, the model's mean probability that the sentences about it are positive."""
    texts = Corpus.of([pa.array([sentence.format(name) for name in names for sentence in SENTENCES])])
    return model.predict_proba(encoder.encode(texts).vectors)[:, 1].reshape(len(names), -1).mean(axis=1)


if __name__ == "__main__":
    main()
