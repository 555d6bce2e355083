"""Made-up records, in which the group predicts the label and both show in the vector."""

import json

import numpy as np
import pandas as pd


def people(rows, width=16, groups=2, seed=0):
    """Vectors, groups and labels. Every seed draws from the same population."""
    mixing = (
        np.random.default_rng(99).standard_normal((width, width)) / np.arange(2, width + 2)[:, None] ** 0.5
    )
    random = np.random.default_rng(seed)
    group = random.permutation(rows) % groups
    label = (group % 2) ^ (random.random(rows) < 0.2)
    hidden = random.standard_normal((rows, width))
    hidden[:, 0] += 2 * label
    hidden[np.arange(rows), 1 + group] += 2
    return (hidden @ mixing + 0.5).astype(np.float32), group, label


def table(rows, seed=0, width=16, **columns):
    vectors, groups, labels = people(rows, width, seed=seed)
    return pd.DataFrame(
        {
            "id": [f"zzperson-{seed}-{at:05}" for at in range(rows)],
            "gender": np.array(["female", "male"])[groups],
            "embedding": list(vectors),
            "job": np.array(["nurse", "surgeon"])[labels],
        }
    ).assign(**columns)


def matrix(frame):
    return np.stack(frame["embedding"])


def save(frame, path):
    """In the form that the name asks for. A name with "wide" gets a column for each dimension."""
    if "wide" in path.name:
        wide = pd.DataFrame(matrix(frame), frame.index).add_prefix("dim_")
        frame = pd.concat([frame.drop(columns="embedding"), wide[sorted(wide)]], axis=1)
    elif ".csv" in path.name or ".jsonl" in path.name:
        lists = [None if each is None else each.tolist() for each in frame["embedding"]]
        frame = frame.assign(embedding=lists)
    if ".csv" in path.name:
        frame.to_csv(path, index=False, **({"sep": ";", "decimal": ","} if "german" in path.name else {}))
    elif ".jsonl" in path.name:
        path.write_text("".join(json.dumps(row) + "\n" for row in frame.to_dict("records")))
    else:
        frame.to_parquet(path, index=False, partition_cols=None if path.suffix else ["gender"])
    return path
