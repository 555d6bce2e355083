from debiasflow.search.checks import DEFAULTS  # noqa: F401
