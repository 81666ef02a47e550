"""A look into a station's data folder, without holding it."""

import fcntl
from pathlib import Path

from pydantic import ValidationError

from inspector.errors import UnusableError
from inspector.station.data_folder import Choices
from inspector.vision.settings import VisionSettings


def is_in_use(folder: Path) -> bool:
    path = folder / "station.lock"
    try:
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise UnusableError(
            f"{path}: {error.strerror}, so a station may be running; run this as the station's user"
        ) from error
    return False


def with_swapped_models(settings: VisionSettings, folder: Path) -> VisionSettings:
    """The models that a station would load."""
    path = folder / "choices.json"
    try:
        swaps = Choices.model_validate_json(path.read_bytes()).swaps if path.exists() else ()
    except (OSError, ValidationError) as error:
        raise UnusableError(f"{path}: unreadable, or from a newer release") from error
    return settings.model_copy(update={s.task.value: folder / "models" / s.file for s in swaps})
