"""The user's own `score(query, documents)`. Whatever goes wrong in it is reported as theirs."""

import importlib
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from debiasflow.core.errors import InputError
from debiasflow.core.redaction import redact

_MADE_UP = "\nBesides your documents and queries, the test gives it made-up ones, so it must take any text."


class UserFunction:
    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        self.__wrapped__ = function  # so that it shows the function's own parameters
        named: Any = function if hasattr(function, "__qualname__") else type(function)
        self.name = name or f"{named.__module__}:{named.__qualname__}"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        with _as_theirs(f"Your ranker {self.name}", _MADE_UP):
            scores = self.__wrapped__(*arguments, **keywords)
            return list(scores) if isinstance(scores, Iterator) else scores


def user_function(ranker: object) -> UserFunction:
    """`ranker` is the function, or MODULE:FUNCTION. The module is looked for in the current folder first."""
    if isinstance(ranker, UserFunction):
        return ranker
    if callable(ranker):
        return UserFunction(ranker)
    module, _, attribute = ranker.rpartition(":") if isinstance(ranker, str) else ("", "", "")
    if not (module and attribute):
        raise InputError("Give the ranker as MODULE:FUNCTION, such as mysearch:score for mysearch.py.")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).absolute().parent, Path(module).stem
    # The folder stays on the path for the ranker's later imports, but last, where it can't hide a library.
    sys.path[:] = [str(folder), *sys.path, str(folder)]
    importlib.invalidate_caches()
    try:
        with _as_theirs(f"Importing your ranker {ranker} from {folder}"):
            function = pkgutil.resolve_name(f"{module}:{attribute}")
    finally:
        sys.path.remove(str(folder))
    if not callable(function):
        raise InputError(f"{ranker} is not a function. A ranker is score(query, documents).")
    return UserFunction(function, str(ranker))


@contextmanager
def _as_theirs(subject: str, advice: str = "") -> Iterator[None]:
    """Their prints go to standard error, so that --json stays valid. Their sys.exit(0) must not be a pass."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        ours = (__file__, pkgutil.__file__, importlib.__file__)
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if frame.filename not in ours and frame.filename[0] != "<"]
        places = dict.fromkeys(f"\n  at {frame.filename}, line {frame.lineno}" for frame in theirs[:3])
        cause = f"{type(error).__name__}: {redact(str(error))}"
        raise InputError(f"{subject} raised {cause}{''.join(places)}{advice}") from error
