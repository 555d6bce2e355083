"""How a model on the Hugging Face Hub is named."""

import re

from debiasflow.core.errors import InputError

_ADDRESS = re.compile(r"(?i:hf)://(\w[\w.-]*/\w[\w.-]*)/?(?:@([\w./+-]+))?", re.ASCII)


def is_hub(spec: str) -> bool:
    return spec.lower().startswith("hf://")


def split_address(spec: str) -> tuple[str, str | None]:
    """The repository and the revision."""
    if not (match := _ADDRESS.fullmatch(spec)) or ".." in spec:
        # The message omits the address, which may hold a token.
        raise InputError(
            "Write a model on the Hub as hf://OWNER/NAME or hf://OWNER/NAME@REVISION, such as "
            "hf://sentence-transformers/all-MiniLM-L6-v2. A token goes in HF_TOKEN."
        )
    return match[1], match[2]
