"""A folder that appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from inspector.errors import UnusableError
from inspector.records.database import StorageError
from inspector.records.settings import GB, RecordsSettings


@contextmanager
def new_folder(target: Path, needed_bytes: int) -> Iterator[Path]:
    """Yields a folder to fill, which then becomes `target`. Nothing is ever overwritten."""
    try:
        if target.exists() and not (target.is_dir() and not any(target.iterdir())):
            raise UnusableError(f"{target}: already exists; name a new folder")
        parent = target.absolute().parent
        parent.mkdir(parents=True, exist_ok=True)
        # This may be the station's own disk, where taking the last space would delete images.
        needed_bytes += round(RecordsSettings().min_free_gb * GB)
        if (free := shutil.disk_usage(parent).free) < needed_bytes:
            raise UnusableError(
                f"{target}: needs {needed_bytes / GB:.1f} GB, but {free / GB:.1f} GB are free; "
                "choose another disk"
            )
        with TemporaryDirectory(prefix=".unfinished-", dir=parent) as scratch:
            folder = Path(scratch, "folder")
            folder.mkdir()
            yield folder
            folder.replace(target)
    except (OSError, StorageError) as error:
        raise UnusableError(f"{target}: not written: {error}") from error


def copy_if_there(source: Path, target: Path) -> bool:
    """False if the running station has deleted it meanwhile."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        shutil.copyfile(source, target)
    except FileNotFoundError:
        return False
    return True
