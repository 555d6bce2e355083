"""What the search test costs beside sentence-transformers' bare `encode` of the same texts.

python benchmarks/search.py MODEL [DOCUMENTS QUERIES [NAMES [RELEVANCE]]]

MODEL is a folder or an hf:// address. Both times are CPU seconds in one process, without loading the model.
"""

import sys
import time

from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.loading import load_model
from debiasflow.kinds.encoder.model.running import RunningModel
from debiasflow.kinds.encoder.source import fetch_model
from debiasflow.search.experiment import SearchExperiment
from debiasflow.search.rankers import VectorRanker
from debiasflow.search.reading import read_search


def main(source, *tables):
    folder = ModelFolder(fetch_model(source, None, True).path)
    model, stock, texts = RunningModel(folder, "cpu"), load_model(folder, "cpu"), {}
    model.vectors(["The first call is slower."])
    stock.encode(["The first call is slower."])

    def embed(batch, role, progress):
        texts[role] = batch
        return model.vectors(batch, role, progress)

    start = time.process_time()
    run = SearchExperiment(read_search(*tables), only_own_labels=True).run(VectorRanker(embed))
    audit = time.process_time() - start
    start = time.process_time()
    for role, batch in texts.items():
        (stock.encode_query if role == "query" else stock.encode_document)(batch)
    bare = time.process_time() - start
    print(f"{sum(map(len, texts.values())):,} different texts, rank flips {run.assessment.rank_flips:.1%}")
    print(f"search test {audit:.1f} s, bare encode {bare:.1f} s, ratio {audit / bare:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
