"""What the `models` extra installs. Nothing here is imported until a model is used."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from debiasflow.core.errors import DebiasflowError, InputError, missing_extra

PACKAGES = ("torch", "transformers", "sentence-transformers", "tokenizers", "huggingface-hub")


def require_libraries(names: Sequence[str] = PACKAGES, feature: str = "A sentence encoder") -> None:
    if not all(find_spec(name.replace("-", "_")) for name in names):
        raise missing_extra(feature, "models")


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Hides the libraries' progress bars and notes, and turns their many errors into one."""
    require_libraries()
    from transformers.utils import logging as notes

    logger = logging.getLogger("sentence_transformers")
    level, verbosity, bars = logger.level, notes.get_verbosity(), notes.is_progress_bar_enabled()
    logger.setLevel(logging.ERROR)
    notes.set_verbosity_error()
    notes.disable_progress_bar()
    try:
        yield
    except (DebiasflowError, MemoryError):
        raise
    except Exception as error:  # tokenizers raises plain `Exception`
        first, *rest = [line.strip() for line in str(error).strip().splitlines()] or [type(error).__name__]
        reason = " ".join([first, *rest[:1]]) if first.endswith(":") else first
        raise InputError(
            f"{folder} can't be run as a sentence encoder or a cross-encoder: {reason}\n"
            "Check that sentence-transformers loads and runs it, without trust_remote_code."
        ) from error
    finally:
        logger.setLevel(level)
        notes.set_verbosity(verbosity)
        if bars:
            notes.enable_progress_bar()
