from debiasflow.rewriting.known.name import KnownName

__all__ = ["KnownName"]
