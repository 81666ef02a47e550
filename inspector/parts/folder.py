"""Finding and reading the files of a library."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from inspector.errors import UnusableError
from inspector.parts.catalogue import Entry
from inspector.parts.files import SUFFIXES, read_part_file
from inspector.parts.part_file import RefusedFileError
from inspector.parts.settings import PartSettings

_log = logging.getLogger(__name__)

Stamp = tuple[int, int, int]
"""Size, and the times of the last change to content and to inode: copying can keep the first."""


def list_files(folder: Path) -> dict[str, Stamp]:
    """The part files in and below `folder`, without hidden files and editors' lock files."""
    found: dict[str, Stamp] = {}
    folders = [str(folder)]
    try:
        while folders:
            with os.scandir(folders.pop()) as items:
                for item in items:
                    if item.name.startswith((".", "~$")):
                        continue
                    if item.is_dir(follow_symlinks=False):
                        folders.append(item.path)
                    elif item.name.lower().endswith(SUFFIXES):
                        found[item.path] = _stamp(item)
    except OSError as error:
        raise UnusableError(f"{error.filename}: cannot list the parts: {error.strerror}") from error
    return found


def _stamp(item: os.DirEntry[str]) -> Stamp:
    try:
        status = item.stat()
    except OSError:
        return (0, 0, 0)  # reading it will name the cause
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def read_entries(paths: Sequence[str], settings: PartSettings) -> list[Entry]:
    return [_read_entry(Path(path), settings) for path in paths]


def _read_entry(path: Path, settings: PartSettings) -> Entry:
    try:
        return Entry(path, read_part_file(path, settings).templates)
    except RefusedFileError as error:
        return Entry(path, (), str(error), error.name, error.size_mm)
    except Exception as error:
        # One file must not take the other parts down with it.
        _log.exception("cannot read %s", path)
        return Entry(path, (), f"{path}: cannot be read: {error!r}")
