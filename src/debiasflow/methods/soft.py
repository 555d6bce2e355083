"""Soft debiasing (Bolukbasi et al. 2016), in closed form."""

import numpy as np

from debiasflow.core.batch import Table
from debiasflow.methods.contract import Guarantee, Method, Training, WordEraser
from debiasflow.methods.erasers import Affine
from debiasflow.methods.moments import RIDGE, matrix_power, ridged, second_moment
from debiasflow.methods.sampling import before_and_after, enough_unit_rows, frequent_rows


def fit(training: Training) -> Affine:
    """Minimize mean (w X v - w v)^2 + lambda mean |w X B'|^2 over X = T'T, for neutral words w and v.

    With C their second moment, Y = C^1/2 X C^1/2 and Q = C^-1/2 B'B C^-1/2, the gradient vanishes where
    Y + lambda (YQ + QY) / 2 = C, which is a division in Q's eigenbasis. The divisors' reciprocals form a
    Cauchy matrix, so Y is positive semidefinite, and the paper's SDP constraint never binds.
    """
    words = enough_unit_rows(training.source, frequent_rows(training))
    moment = ridged(second_moment(words, words))
    whiten = matrix_power(moment, -0.5)
    whitened_basis = training.basis @ whiten
    weights, axes = np.linalg.eigh(whitened_basis.T @ whitened_basis)
    divisors = 1 + training.options["lambda"] * (weights[:, None] + weights) / 2
    gram = whiten @ axes @ (axes.T @ moment @ axes / divisors) @ axes.T @ whiten
    # Of all roots T, the symmetric one moves words least, which keeps them comparable with the kept words.
    return Affine.of(matrix_power(gram, 0.5))


def relative_objective(training: Training, eraser: WordEraser, result: Table) -> float:
    before, after = before_and_after(training, result, frequent_rows(training))
    old, mixed, new = (second_moment(*pair) for pair in [(before, before), (before, after), (after, after)])
    # The mean squared change of all inner products, without forming them.
    distortion = (old**2).sum() - 2 * (mixed**2).sum() + (new**2).sum()
    old_bias, new_bias = (np.trace(training.basis @ moment @ training.basis.T) for moment in (old, new))
    return float((distortion / training.options["lambda"] + new_bias) / (old_bias + RIDGE))


SOFT = Method(
    summary="shrinks the subspace by the linear map that best keeps inner products (Bolukbasi et al. 2016)",
    fit=fit,
    eraser=Affine,
    zeroes_projection=False,
    equalizes=False,
    many_groups=True,
    options={"lambda": 0.2},
    limits={"lambda": (0.01, 1000)},
    guarantees=(
        Guarantee(
            "soft_objective",
            "Distortion plus weighted bias, compared with the source's weighted bias",
            0.99,
            relative_objective,
        ),
    ),
)
