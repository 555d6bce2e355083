from debiasflow.io.lists.loading import parse_analogies

__all__ = ["parse_analogies"]
