"""Finding and reading the files of a library."""

import gc
import logging
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from inspector.errors import UnusableError
from inspector.parts.catalogue import Entry
from inspector.parts.files import SUFFIXES, read_part_file
from inspector.parts.part_file import RefusedFileError, printable
from inspector.parts.settings import PartSettings
from inspector.parts.template import Point, Template

_log = logging.getLogger(__name__)

Stamp = tuple[int, int, int]
"""Size, and the times of the last change to content and to inode: copying can keep the first."""

FILES_PER_PROCESS = 1_000
"""Fewer are read before another process would have started."""
_MAX_PROCESSES = 8
_SKIPPED = (".", "~$", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_TEMPLATES = TypeAdapter(tuple[Template, ...])


class Reading(NamedTuple):
    """What a file gave, in a form that is quick to pass between processes and to store."""

    templates_json: bytes = b"[]"
    error: str | None = None
    name: str | None = None
    size_mm: Point | None = None
    may_heal: bool = False
    """The system refused the file, as a share does while another program holds it."""
    warnings: tuple[str, ...] = ()

    def entry(self, path: str) -> Entry:
        templates = _TEMPLATES.validate_json(self.templates_json)
        return Entry(printable(path), templates, self.error, self.name, self.size_mm, self.warnings)


def list_files(
    folder: Path,
    on_progress: Callable[[], None] = lambda: None,
    on_other: Callable[[str], None] = lambda path: None,
) -> dict[str, Stamp]:
    """The part files in and below `folder`, without hidden files and editors' lock files.

    `on_other` gets each file of a type that is not read.
    """
    found: dict[str, Stamp] = {}
    folders = [str(folder)]
    while folders:
        current = folders.pop()
        try:
            with os.scandir(current) as items:
                for item in items:
                    on_progress()
                    if item.name.startswith(_SKIPPED):
                        continue
                    if item.is_dir(follow_symlinks=False):
                        folders.append(item.path)
                    elif not item.name.lower().endswith(SUFFIXES):
                        on_other(item.path)
                    elif stamp := _stamp(item):
                        found[item.path] = stamp
        except OSError as error:
            if current == str(folder) or not isinstance(error, FileNotFoundError):
                message = f"{current}: cannot list the parts: {error.strerror}"
                raise UnusableError(printable(message)) from error
    return found


def _stamp(item: os.DirEntry[str]) -> Stamp | None:
    try:
        status = item.stat()
    except OSError:
        return (0, 0, 0)  # reading it will name the cause
    is_file = stat.S_ISREG(status.st_mode)
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns) if is_file else None


def by_format(paths: Iterable[str]) -> list[str]:
    """The best order to read in: few processes then need to import the DXF library."""
    return sorted(paths, key=lambda path: (path[-3:].lower(), path))


def read_files(paths: Sequence[str], settings: PartSettings) -> Iterator[Reading]:
    """In the order of `paths`, on several cores if there are many."""
    read = partial(_read_file, settings=settings)
    processes = min(len(paths) // FILES_PER_PROCESS, os.cpu_count() or 1, _MAX_PROCESSES)
    if processes < 2:
        yield from map(read, paths)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Spawned, since a fork of the process that owns the camera can hang.
    with ProcessPoolExecutor(processes, get_context("spawn"), _collect_seldom) as pool:
        yield from pool.map(read, paths, chunksize=150)


def _collect_seldom() -> None:
    """Reading makes many short-lived objects and hardly a cycle."""
    gc.freeze()
    gc.set_threshold(50_000)


def _read_file(path: str, settings: PartSettings) -> Reading:
    try:
        file = read_part_file(Path(path), settings)
        templates_json = _TEMPLATES.dump_json(file.templates, exclude_defaults=True)
        return Reading(templates_json, warnings=tuple(map(printable, file.warnings)))
    except RefusedFileError as error:
        return Reading(b"[]", printable(str(error)), error.name, error.size_mm, _is_systems(error))
    except Exception:
        # One file must not take the other parts down with it.
        _log.exception("cannot read %r", path)
        return Reading(error=printable(f"{path}: the importer failed on it; the log says how"))


def _is_systems(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno is not None
    return error is not None and _is_systems(error.__cause__)
