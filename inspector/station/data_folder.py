"""The data folder's own files: the lock that keeps a second station out, and what was chosen."""

import fcntl
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from inspector.errors import UnusableError
from inspector.station.status import ModelTask
from inspector.vision.settings import VisionSettings
from inspector.whole_file import write_whole

LOCK_FILE = "station.lock"
_CHOICES = "choices.json"


class Swap(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: ModelTask
    file: str

    def path(self, folder: Path) -> Path:
        return folder / "models" / self.file


class Choices(BaseModel):
    """What people chose while the station ran, which outlasts a restart."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    selected_part: str | None = None
    swaps: tuple[Swap, ...] = ()
    """Oldest first."""


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._writing = threading.Lock()
        try:
            path.mkdir(parents=True, exist_ok=True)
            self._lock_file = (path / LOCK_FILE).open("w")
        except OSError as error:
            raise UnusableError(
                f"{path}: cannot be used as the data folder: {error.strerror}"
            ) from error
        try:
            # The system drops the lock with the process, so a crash leaves nothing to clean up.
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.choices = read_choices(path)
        except BlockingIOError as error:
            self.close()
            raise UnusableError(
                f"{path}: another station is using this data folder; stop it, or use another folder"
            ) from error
        except UnusableError:
            self.close()
            raise

    def close(self) -> None:
        self._lock_file.close()

    def choose(self, **changes: Any) -> None:
        with self._writing:
            choices = self.choices.model_copy(update=changes)
            write_whole(self.path / _CHOICES, choices.model_dump_json(indent=2).encode())
            self.choices = choices


def read_choices(folder: Path) -> Choices:
    path = folder / _CHOICES
    try:
        return Choices.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return Choices()
    except (OSError, ValidationError) as error:
        raise UnusableError(
            f"{path}: unreadable, or from a newer release; upgrade, or delete it to go back to the "
            "config's models with no part selected"
        ) from error


def with_swaps(settings: VisionSettings, folder: Path, swaps: Iterable[Swap]) -> VisionSettings:
    return settings.model_copy(update={swap.task.value: swap.path(folder) for swap in swaps})
