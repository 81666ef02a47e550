"""The files that a station is set up from. They lie outside its data folder, which lists them."""

import logging
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from inspector.errors import UnusableError
from inspector.parts.folder import list_files
from inspector.station.config import Config
from inspector.whole_file import write_whole

_log = logging.getLogger(__name__)

_FILE = "setup.json"
_SECTIONS = ("geometry", "camera", "vision", "parts")
"""Not `web` or `mqtt`, whose files are secrets."""
_LIBRARY = "parts.library"
_CACHES = ("vision.engine_cache",)


class Setup(BaseModel):
    format: Literal[1] = 1
    sources: dict[str, Path]
    """Each file or folder, by the key of the config that names it."""
    secrets: tuple[Path, ...] = ()
    """Left out even if they lie in one of those folders."""

    @classmethod
    def of(cls, config: Config, config_file: Path | None) -> "Setup":
        values = {
            f"{section}.{key}": value
            for section in _SECTIONS
            for key, value in getattr(config, section) or ()
        }
        secrets = [config.web.credentials, config.web.private_key]
        if config.mqtt:
            secrets += [config.mqtt.password_file, config.mqtt.private_key]
        return cls(
            sources={
                key: path.absolute()
                for key, path in {"config": config_file, **values}.items()
                if isinstance(path, Path) and key not in _CACHES
            },
            secrets=tuple(path.resolve() for path in secrets if path),
        )

    @classmethod
    def load(cls, data_dir: Path) -> "Setup | None":
        """As the station that last ran there left it, if it left one."""
        try:
            return cls.model_validate_json((data_dir / _FILE).read_bytes())
        except (OSError, ValidationError):
            return None

    def save(self, data_dir: Path) -> None:
        try:
            write_whole(data_dir / _FILE, self.model_dump_json(indent=2).encode())
        except UnusableError as error:  # A station must start on a full disk, to make room.
            _log.warning("a backup may lack the config and the library: %s", error)

    def files(self) -> tuple[dict[Path, Path], list[str]]:
        """Each file by its place in a backup, and why any source could not be listed."""
        files: dict[Path, Path] = {}
        problems = []
        for key, source in self.sources.items():
            try:
                files |= {Path("setup", key, name): path for name, path in _list(key, source)}
            except UnusableError as error:
                problems.append(str(error))
        return {at: p for at, p in files.items() if p.resolve() not in self.secrets}, problems


def _list(key: str, source: Path) -> list[tuple[Path, Path]]:
    if key == _LIBRARY:  # A share may hold much else.
        return [(path.relative_to(source), path) for path in map(Path, list_files(source))]
    if source.is_dir():
        return [(path.relative_to(source), path) for path in source.rglob("*") if path.is_file()]
    return [(Path(source.name), source)]
