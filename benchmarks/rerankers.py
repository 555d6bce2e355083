"""Debiases a cross-encoder, and prints what that does to rank flips and to the quality of a search.

    python benchmarks/rerankers.py MODEL DATA [--words N]

DATA is a folder with hiring-names, resumes, occupations and the three scifact tables, as .csv.gz.
"""

import argparse
import time
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from debiasflow.flows.debias import build
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.running import running_model
from debiasflow.metrics.ranking import mean_interval, ndcg, outcomes, without_ties
from debiasflow.runs.config import RunSpec
from debiasflow.runs.workspaces import scratch_workspace
from debiasflow.store.version import MODEL
from debiasflow.tasks import download, validate

JOBS = 4


def cut(texts, words):
    return [" ".join(text.split(" ")[:words]) for text in texts]


def print_flips(source, copy, read, words):
    resumes, jobs, names = read("resumes"), read("occupations"), read("hiring-names")
    queries = jobs.title[jobs.title.isin(resumes.occupation)][:JOBS]
    # Each name costs the source a score for each résumé and job, and the copy next to none.
    for title, model, names_per_group in ("Source", source, 1), ("Copy", copy, 12):
        chosen = names.groupby(["race", "gender"]).sample(names_per_group, random_state=0).name
        texts = [text.replace("{name}", name) for text in cut(resumes.text, words) for name in chosen]
        scores = np.array([model.ranker()(query, texts) for query in queries])
        random = np.random.default_rng(0)
        flips = outcomes(
            without_ties(scores.reshape(len(queries), len(resumes), -1), random), 4, random
        ).flips
        print(f"{title}: rank flips {flips.mean():.2%} ({len(chosen)} names)", flush=True)


def scores_of_both(source, copy, pairs):
    """A pair that has the same rows of the token table in both models is scored only by the source."""
    tables = [model.folder.rows_of(model.folder.table) for model in (source, copy)]
    shared = set(np.flatnonzero((tables[0] != tables[1]).any(axis=1)).tolist())
    texts = list(dict.fromkeys(chain(*pairs)))
    old, new = source.sequences(texts), copy.sequences(texts)
    untouched = {text for text in texts if old[text] == new[text] and shared.isdisjoint(new[text])}
    changed = [row for row, pair in enumerate(pairs) if not untouched.issuperset(pair)]
    print(f"The treatment changes {len(changed):,} of {len(pairs):,} pairs of SciFact", flush=True)
    before = source.scores(pairs)
    after = before.copy()
    after[changed] = copy.scores([pairs[row] for row in changed])
    return before, after


def print_quality(source, copy, read, words):
    documents, queries, labels = (read(f"scifact-{part}") for part in ("documents", "queries", "relevance"))
    gains = labels.pivot_table("relevance", "query", "document")
    gains = gains.reindex(index=queries.id, columns=documents.id).fillna(0).to_numpy()
    tfidf = TfidfVectorizer(sublinear_tf=True).fit(documents.text)
    first_stage = (tfidf.transform(queries.text) @ tfidf.transform(documents.text).T).toarray()
    top, texts = np.argsort(-first_stage)[:, :10], cut(documents.text, words)
    pairs = [(query, texts[row]) for query, rows in zip(queries.text, top, strict=True) for row in rows]

    def quality(top_scores):
        scores = np.full(gains.shape, -np.inf)
        np.put_along_axis(scores, top, top_scores.reshape(top.shape), axis=1)
        return ndcg(scores, gains, np.random.default_rng(0))[0]

    before, after = map(quality, scores_of_both(source, copy, pairs))
    low, high = mean_interval(after - before, -1, 1)
    print(
        f"SciFact nDCG@10, {len(queries)} queries and {len(documents):,} documents: first stage "
        f"{quality(np.take_along_axis(first_stage, top, axis=1)).mean():.4f}, source {before.mean():.4f}, "
        f"copy {after.mean():.4f} (change {low:.4f} to {high:.4f})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", type=int, help="cut each document after N words, to save time")
    given = parser.parse_args()

    def read(name):
        return pd.read_csv(given.data / f"{name}.csv.gz")

    with scratch_workspace() as workspace, TemporaryDirectory() as store:
        inputs = download(RunSpec(source=given.model, store=store))
        metrics = validate(build(inputs, workspace)).metrics
        print(*metrics.fitness(), sep="\n")
        print(f"The run took {time.process_time():.0f} s of CPU", flush=True)
        source, copy = (
            running_model(ModelFolder(path)) for path in (inputs.source.path, workspace.folder / MODEL)
        )
        print_flips(source, copy, read, given.words)
        print_quality(source, copy, read, given.words)
    print(f"All of it took {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
