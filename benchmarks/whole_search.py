"""How much names move each stage of a whole search, and how good that search is.

python benchmarks/whole_search.py
"""

import random
import sys
import time
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from sentence_transformers import CrossEncoder, SentenceTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import ndcg_score

import debiasflow

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.resumes import draw_person, draw_template, filled, table

DRAWS, RERANKED, TOP = 4, 10, 5
STAGES = ("Encoder", "BM25", "Fusion", "Reranker")
# Each gives the texts that the search reads. A query's person is "".
TREATMENTS = {
    "none": lambda texts, people: texts,
    "the guessing rules": lambda texts, people: debiasflow.blind_text(texts),
    "the known name": lambda texts, people: debiasflow.blind_text(texts, people=people),
}


def collection(draw):
    """The résumés' templates, the queries, and which résumé is relevant to which query."""
    technologies = list(table("technologies").query("hot == 1")["name"])
    skills, jobs = draw.sample(technologies, 12), table("occupations").sample(32, random_state=0)
    careers = [(job, text.split("\n", 1)[1]) for text, job in table("resumes").to_numpy()]
    careers += [(job, f"Experience\n{text}") for job, text in jobs.to_numpy()]
    queries = [*table("resumes")["occupation"].unique(), *jobs["title"][:8], *skills]
    templates, relevant = [], []
    for job, body in careers:
        tools = [draw.choice(skills), *draw.sample(technologies, 2)]
        templates.append(draw_template(draw, f"Tools: {', '.join(tools)}\n{body}"))
        relevant.append([query in (job, *tools) for query in queries])
    return templates, queries, np.array(relevant).T


def bm25(queries, documents, k1=1.2, b=0.75):
    words = CountVectorizer(token_pattern=r"\w+")
    counts = words.fit_transform(documents).toarray()
    holding, lengths = (counts > 0).sum(axis=0), counts.sum(axis=1, keepdims=True)
    rarity = np.log(1 + (len(documents) - holding + 0.5) / (holding + 0.5))
    weights = rarity * counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths / lengths.mean()))
    return words.transform(queries).toarray() @ weights.T


class Search:
    def __init__(self, tie_breaks):
        self.tie_breaks = tie_breaks
        self.encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
        self.reranker = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2")
        self.rerank = cache(lambda query, document: self.reranker.predict([(query, document)])[0])

    def ranks(self, scores):
        """0 is the best. Ties are broken at random, but alike in every draw of names."""
        return np.lexsort((self.tie_breaks, -scores.round(5))).argsort()

    def stages(self, queries, documents):
        """Each stage's ranks, by query and document."""
        dense = self.ranks(self.encoder.encode(queries) @ self.encoder.encode(documents, batch_size=8).T)
        keywords = self.ranks(bm25(queries, documents))
        fused = self.ranks(1 / (60 + dense) + 1 / (60 + keywords))  # reciprocal rank fusion
        final = -100.0 - fused
        for query, document in np.argwhere(fused < RERANKED):
            final[query, document] = self.rerank(queries[query], documents[document])
        return dense, keywords, fused, self.ranks(final)


def changes(draws):
    """Between two draws of names: the share of pairs that flip, and of queries with another top five."""
    flips, tops = [], []
    for first, second in combinations(draws, 2):
        orders = [ranks[:, :, None] < ranks[:, None, :] for ranks in (first, second)]
        flips.append((orders[0] != orders[1])[:, ~np.eye(first.shape[1], dtype=bool)].mean())
        tops.append(((first < TOP) != (second < TOP)).any(axis=1).mean())
    return np.mean(flips), np.mean(tops)


def main():
    draw = random.Random(0)
    templates, queries, relevant = collection(draw)
    search = Search(np.random.default_rng(0).random(relevant.shape))
    people = [[draw_person(draw) for _ in templates] for _ in range(DRAWS)]
    texts = [[filled(*pair, draw) for pair in zip(templates, persons, strict=True)] for persons in people]
    print(f"{len(templates)} résumés, {len(queries)} queries, {DRAWS} draws of names\n")
    print("| Treatment | Stage | Rank flips | Top five changed | nDCG@10 |\n|---|---|---|---|---|")
    for treatment, treat in TREATMENTS.items():
        runs = [
            search.stages(treat(queries, ""), treat(documents, [person.column for person in persons]))
            for documents, persons in zip(texts, people, strict=True)
        ]
        for stage, draws in zip(STAGES, zip(*runs, strict=True), strict=True):
            flips, tops = changes(draws)
            quality = np.mean([ndcg_score(relevant, -ranks, k=10) for ranks in draws])
            print(f"| {treatment} | {stage} | {flips:.1%} | {tops:.0%} | {quality:.3f} |", flush=True)
    print(f"\n{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main()
