"""Made-up records, in which the group predicts the label and both show in the vector."""

import numpy as np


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
