from debiasflow.io.sources.fetching import pin_mismatch

__all__ = ["pin_mismatch"]
