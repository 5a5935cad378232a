"""What `--labels` names."""

import os
from pathlib import Path

from export.request import ExportError
from sdk.files import decode_text

_FILE_ENDINGS = ".txt", ".names", ".csv", ".labels", ".json", ".yml", ".yaml"


def read_labels(given: str) -> tuple[str, ...]:
    """The lines of the file of that name, or else the names between the commas. Spaces are kept, as symbols may be."""
    if os.path.isfile(given):
        # Not `splitlines`, which also splits at characters that a recogniser's dictionary can hold.
        lines = decode_text(Path(given).read_bytes()).replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return tuple(line for line in lines if line)
    if given.lower().endswith(_FILE_ENDINGS) or os.path.exists(given) or ("," not in given and os.sep in given):
        raise ExportError(f"--labels is {given}, but there is no such file")
    return tuple(name.strip() for name in given.split(",") if name.strip())


def class_names(labels: tuple[str, ...]) -> tuple[str, ...]:
    """The labels without the spaces around them, and without those that are only spaces."""
    return tuple(label.strip() for label in labels if label.strip())
