from debiasflow.search.results import SearchAssessment  # noqa: F401
