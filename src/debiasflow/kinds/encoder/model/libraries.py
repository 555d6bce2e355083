"""What the `models` extra installs. Nothing here is imported until a model is used."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from debiasflow.core.errors import DebiasflowError, InputError, missing_extra

PACKAGES = ("torch", "transformers", "sentence-transformers", "tokenizers", "huggingface-hub")


def require_libraries(names: Sequence[str] = PACKAGES, feature: str = "A sentence encoder") -> None:
    if not all(find_spec(name.replace("-", "_")) for name in names):
        raise missing_extra(feature, "models")


def reason_of(error: BaseException) -> str:
    """The start of a library's message, which may go on for pages."""
    return re.sub(r":\s*\n\s*", ": ", str(error).strip()).partition("\n")[0] or type(error).__name__


@contextmanager
def as_input_error(problem: str, advice: str) -> Iterator[None]:
    """Turns the libraries' many errors into one. tokenizers and ONNX Runtime raise plain `Exception`."""
    try:
        yield
    except (DebiasflowError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{problem}: {reason_of(error)}\n{advice}") from error


@contextmanager
def using_transformers(folder: Path) -> Iterator[None]:
    """Hides the libraries' progress bars and notes, and blames their errors on the model."""
    require_libraries()
    from transformers.utils import logging as notes

    logger = logging.getLogger("sentence_transformers")
    level, verbosity, has_bars = logger.level, notes.get_verbosity(), notes.is_progress_bar_enabled()
    logger.setLevel(logging.ERROR)
    notes.set_verbosity_error()
    notes.disable_progress_bar()
    advice = "Check that sentence-transformers loads and runs it, without trust_remote_code."
    try:
        with as_input_error(f"{folder} can't be run as a sentence encoder or a cross-encoder", advice):
            yield
    finally:
        logger.setLevel(level)
        notes.set_verbosity(verbosity)
        if has_bars:
            notes.enable_progress_bar()
