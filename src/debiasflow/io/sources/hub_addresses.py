from debiasflow.io.sources.addresses import is_hub
from debiasflow.io.sources.addresses import split_hub as split_address

__all__ = ["is_hub", "split_address"]
