"""Whether a station holds its data folder, and so its devices."""

import fcntl
from pathlib import Path

from inspector.errors import UnusableError
from inspector.station.data_folder import LOCK_FILE


def is_in_use(folder: Path) -> bool:
    path = folder / LOCK_FILE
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
