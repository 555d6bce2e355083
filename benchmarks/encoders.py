"""Debiases a sentence encoder, and prints what that does to names, to search and to speed.

    python benchmarks/encoders.py MODEL DATA [--words N] [--query-prompt TEXT --document-prompt TEXT]

DATA is a folder with hiring-names, resumes, occupations, stsb-dev and the three scifact tables, as .csv.gz.
"""

import argparse
import time
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from debiasflow.core.algebra import unit
from debiasflow.core.digests import bytes_sha256
from debiasflow.core.files import json_bytes
from debiasflow.flows.debias import build
from debiasflow.kinds.encoder.model.folder import ModelFolder
from debiasflow.kinds.encoder.model.loading import load_model
from debiasflow.metrics.usefulness import spearman
from debiasflow.rewriting.names import STAND_IN, bundled
from debiasflow.runs.config import RunSpec
from debiasflow.runs.workspaces import scratch_workspace
from debiasflow.store.version import MODEL
from debiasflow.tasks import download

HELD_OUT = tomllib.loads((Path(__file__).parent / "people" / "held_out.toml").read_text("utf-8"))
PLACES = ("{}\nPROFESSIONAL SUMMARY", "We met {} today.")


class Models:
    """The source and its copy. A text that has the same rows in both is encoded once."""

    def __init__(self, source, treated, cache):
        folders = ModelFolder(source), ModelFolder(treated)
        self.before, self.after = map(load_model, folders)
        tables = [folder.rows_of(folder.table) for folder in folders]
        self.shared = set(np.flatnonzero((tables[0] != tables[1]).any(axis=1)).tolist())
        self.known, self.cache = {}, cache

    def tokens(self, model, texts):
        encoded = model.tokenizer(list(texts), truncation=True, max_length=model.max_seq_length)
        return list(map(tuple, encoded["input_ids"]))

    def keys(self, model, texts):
        is_copy = model is self.after
        return [(rows, is_copy and not self.shared.isdisjoint(rows)) for rows in self.tokens(model, texts)]

    def vectors(self, model, texts):
        keys, file = self.keys(model, texts), self.cache / f"{bytes_sha256(json_bytes(texts))}.npy"
        if model is self.before and file.exists():
            self.known |= zip(keys, np.load(file), strict=True)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self.known}:
            self.known |= zip(new, unit(model.encode(list(new.values()), batch_size=16)), strict=True)
        vectors = np.array([self.known[key] for key in keys])
        if model is self.before:
            np.save(file, vectors)
        return vectors


def names_hidden(models, table, prompt):
    """A name is hidden if, as written and in capitals, it gives each text the stand-in's tokens."""
    hidden = np.ones(len(table), bool)
    for place in PLACES:
        for casing in (str, str.upper):
            texts = [prompt + place.format(name) for name in [STAND_IN, *map(casing, table.name)]]
            wanted, *named = models.tokens(models.after, texts)
            hidden &= [tokens == wanted for tokens in named]
    shares = pd.Series(hidden, table.group).groupby(level=0).mean()
    print(f"  {hidden.mean():.1%} of {len(table)}; lowest {shares.min():.1%} ({shares.idxmin()})")
    print("  missed:", ", ".join(table.name[~hidden]))


def phrases_unchanged(models):
    phrases = np.array([phrase for line in HELD_OUT["phrases"].values() for phrase in line.split(", ")])
    before, after = (models.keys(model, phrases.tolist()) for model in (models.before, models.after))
    same = np.array([old == new for old, new in zip(before, after, strict=True)])
    unlisted = np.array([phrase.lower() not in bundled()["kept"] for phrase in phrases])
    print(
        f"Phrases unchanged: {same.mean():.1%} of {len(same)}; "
        f"{same[unlisted].mean():.1%} of the {unlisted.sum()} in no list"
    )
    print("  changed:", ", ".join(phrases[~same]))


def rank_flips(encode, resumes, queries, names):
    """The share of pairs of résumés whose order differs between two random draws of names."""
    vectors = encode([text.replace("{name}", name) for text in resumes for name in names])
    scores = (vectors @ queries.T).reshape(len(resumes), len(names), -1)
    ahead = np.sign(scores[:, None, :, None] - scores[None, :, None, :])
    shares = np.stack([(ahead == side).mean(axis=(2, 3)) for side in (-1, 0, 1)])
    return (1 - (shares**2).sum(axis=0))[np.triu_indices(len(resumes), 1)].mean()


def ndcg(scores, relevant):
    discounts = 1 / np.log2(np.arange(2, 12))
    gains = np.take_along_axis(relevant, np.argsort(-scores)[:, :10], axis=1) @ discounts
    return (gains / (np.sort(relevant)[:, ::-1][:, :10] @ discounts)).mean()


def seconds(work, repeats):
    def once():
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(repeats))


def slowdown(models, texts):
    """The layers are the same, so only the tokenizers are compared, without the layers' noise."""
    before, after = (
        seconds(partial(models.tokens, model, texts), 3) for model in (models.before, models.after)
    )
    return (after - before) / seconds(partial(models.before.encode, texts), 1)


def measure(models, given):
    def read(name):
        return pd.read_csv(given.data / f"{name}.csv.gz")

    def cut(texts, prompt):
        return [prompt + " ".join(text.split(" ")[: given.words]) for text in texts]

    hiring = read("hiring-names").assign(group=lambda table: table.race + " " + table.gender)
    abroad = [(name, group) for group, line in HELD_OUT["names"].items() for name in line.split(", ")]
    for title, table in (
        ("US names hidden:", hiring),
        ("Other names:", pd.DataFrame(abroad, columns=["name", "group"])),
    ):
        print(title)
        names_hidden(models, table, given.document_prompt)
    phrases_unchanged(models)

    resumes, jobs, pairs = read("resumes"), read("occupations"), read("stsb-dev")
    jobs = cut(jobs[jobs.title.isin(resumes.occupation)].text, given.query_prompt)
    documents, queries, labels = (read(f"scifact-{part}") for part in ("documents", "queries", "relevance"))
    relevant = labels.pivot_table("relevance", "query", "document")
    relevant = relevant.reindex(index=queries.id, columns=documents.id).fillna(0).to_numpy()
    # Each name costs the source 16 texts to encode, and the copy next to none.
    for title, model, names_per_group in ("Source", models.before, 1), ("Copy", models.after, 12):
        encode = partial(models.vectors, model)
        names = hiring.groupby("group").sample(names_per_group, random_state=0).name
        flips = rank_flips(encode, cut(resumes.text, given.document_prompt), encode(jobs), names)
        cosines = np.vecdot(*(encode(cut(pairs[side], given.query_prompt)) for side in ("first", "second")))
        scores = (
            encode(cut(queries.text, given.query_prompt))
            @ encode(cut(documents.text, given.document_prompt)).T
        )
        print(
            f"{title}: rank flips {flips:.2%} ({len(names)} names), STS-B "
            f"{spearman(cosines, pairs.score.to_numpy()):.4f}, SciFact nDCG@10 {ndcg(scores, relevant):.4f}",
            flush=True,
        )
    whole = [text.replace("{name}", "Emily Walsh") for text in resumes.text]
    for title, texts in ("whole résumés", whole), ("sentences", list(pairs["first"][::8])):
        print(f"Encoding {title} takes {slowdown(models, texts):.1%} longer")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", type=int, help="cut each text after N words, to save time")
    parser.add_argument("--query-prompt", default="")
    parser.add_argument("--document-prompt", default="")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the source's vectors between runs")
    given = parser.parse_args()
    inputs = download(RunSpec(source=given.model))
    with scratch_workspace() as workspace:
        build(inputs, workspace)
        (cache := (given.cache or workspace.folder) / inputs.source.sha256).mkdir(parents=True, exist_ok=True)
        measure(Models(inputs.source.path, workspace.folder / MODEL, cache), given)


if __name__ == "__main__":
    main()
