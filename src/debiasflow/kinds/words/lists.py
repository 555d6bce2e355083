"""Which word lists, and which direction, a question is answered with."""

from debiasflow.core.algebra import unit
from debiasflow.core.arguments import Places, valid
from debiasflow.core.batch import Matrix
from debiasflow.core.errors import InputError, outside_failures
from debiasflow.core.warning import warn
from debiasflow.io.lists.several import parse_attributes, read_attributes
from debiasflow.io.lists.types import WordLists
from debiasflow.kinds.words.embeddings import Embeddings, batch_of
from debiasflow.methods.overrides import AttributePart
from debiasflow.methods.subspace import Subspace, estimate_subspace


def chosen_attributes(wordlists: Places | None) -> tuple[WordLists, ...]:
    with outside_failures():
        return parse_attributes(
            read_attributes(None if wordlists is None else valid(wordlists, Places, "wordlists"))
        )


def lists_for(embeddings: Embeddings, wordlists: Places | None) -> WordLists:
    """The caller's lists; else the first that debiased the embeddings; else the bundled ones."""
    batch_of(embeddings)
    if wordlists is None and embeddings._attributes:
        return embeddings._attributes[0]
    first, *others = chosen_attributes(wordlists)
    if others:
        raise InputError("A question is about one attribute. Ask it once for each set of word lists.")
    return first


def lists_and_basis(embeddings: Embeddings, wordlists: Places | None) -> tuple[WordLists, Matrix]:
    lists = lists_for(embeddings, wordlists)
    return lists, basis_for(embeddings, lists)


def basis_for(embeddings: Embeddings, lists: WordLists) -> Matrix:
    part = _stored_part(embeddings, lists)
    return part.basis if part else _estimate(embeddings, lists).basis


def group_directions(embeddings: Embeddings, wordlists: Places | None) -> dict[str, Matrix]:
    """The unit direction toward each group."""
    lists = lists_for(embeddings, wordlists)
    part = _stored_part(embeddings, lists)
    if part and len(part.leans):
        leans = part.leans
    else:
        subspace = _estimate(embeddings, lists)
        basis = part.basis if part else subspace.basis
        leans = unit(subspace.leans @ basis.T @ basis)
    return dict(zip(lists.attribute.groups, leans, strict=True))


def _stored_part(embeddings: Embeddings, lists: WordLists) -> AttributePart | None:
    """Debiasing moves the definitional words, so a fresh estimate would not be the direction it removed."""
    parts = embeddings._transform.overrides.parts if embeddings._transform else ()
    made_by = zip(embeddings._attributes, parts, strict=False)
    return next((part for treated, part in made_by if treated.definitional == lists.definitional), None)


def _estimate(embeddings: Embeddings, lists: WordLists) -> Subspace:
    subspace = estimate_subspace(batch_of(embeddings), lists)
    warn_of_missing_words(subspace)
    return subspace


def warn_of_missing_words(subspace: Subspace) -> None:
    if missing := subspace.record["missing"]:
        warn(f"The direction was estimated without {missing!r}: not in the vocabulary.", stacklevel=3)
