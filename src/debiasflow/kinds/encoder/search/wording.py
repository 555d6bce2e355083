from debiasflow.search.wording import NO_AUDIT, impact, tested  # noqa: F401
