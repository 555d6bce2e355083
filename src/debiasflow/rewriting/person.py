from debiasflow.rewriting.known.person import is_person_name

__all__ = ["is_person_name"]
