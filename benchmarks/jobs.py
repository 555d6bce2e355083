"""Read, debias with the default method and write, with either library: `jobs.py wefe|debiasflow IN OUT`.

It runs in WEFE's environment too, so it imports nothing from the project at the top.
"""

import csv
import sys
import time
from collections.abc import Iterator
from pathlib import Path

LISTS = Path(__file__).parents[1] / "wordlists"


def with_debiasflow(source: str, out: str) -> Iterator[str]:
    from debiasflow import debias, read

    yield "import"
    embeddings = read(source)
    yield "read"
    embeddings = debias(embeddings)
    yield "debias"
    embeddings.write(out, format="parquet")
    yield "write"


def with_wefe(source: str, out: str) -> Iterator[str]:
    """WEFE at its quickest: in place, and writing binary."""
    from gensim.models import KeyedVectors
    from wefe.debias.hard_debias import HardDebias
    from wefe.word_embedding_model import WordEmbeddingModel

    yield "import"
    model = WordEmbeddingModel(KeyedVectors.load_word2vec_format(source, no_header=True), "source")
    yield "read"
    method = HardDebias().fit(model, _rows("definitional_pairs.csv")[1:], _rows("equalize_pairs.csv")[1:])
    model = method.transform(model, ignore=[row[0] for row in _rows("gender_specific.txt")], copy=False)
    yield "debias"
    model.wv.save_word2vec_format(out, binary=True)
    yield "write"


def _rows(name: str) -> list[list[str]]:
    lines = (LISTS / name).read_text(encoding="utf-8").lower().splitlines()
    return list(csv.reader(line for line in lines if line and not line.startswith("#")))


if __name__ == "__main__":
    last = time.perf_counter()
    for stage in {"debiasflow": with_debiasflow, "wefe": with_wefe}[sys.argv[1]](*sys.argv[2:]):
        print(f"{stage} ({time.perf_counter() - last:.2f} s)", flush=True)
        last = time.perf_counter()
