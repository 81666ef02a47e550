"""Small files that must outlast a power cut."""

import os
from pathlib import Path

from inspector.errors import UnusableError


def write_whole(path: Path, content: bytes) -> None:
    """After a power cut, the file is either as it was or complete."""
    draft = path.with_name(f"{path.name}.new")
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise UnusableError(f"{path}: cannot be written: {error.strerror}") from error
