from debiasflow.rewriting.recipe import rewriter

__all__ = ["rewriter"]
