"""Strict models for what users type, and the reading of their TOML files."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import rtoml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo

from inspector.errors import UnusableError

MAX_TOML_BYTES = 4_000_000


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


SettingsPath = Annotated[Path, AfterValidator(_beside_file)]
"""A path that, if relative, counts from the folder of the file that names it."""

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_TOML_BYTES:
            raise UnusableError(f"{path}: larger than the limit of {MAX_TOML_BYTES:,} bytes")
        return rtoml.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UnusableError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UnusableError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        raise UnusableError(f"{path}: not valid TOML: {error}") from error


def validate(model: type[Model], data: object, source: Path) -> Model:
    """Build `model` from the contents of `source`, or refuse, naming the file and each bad key."""
    try:
        return model.model_validate(data, context={"folder": source.absolute().parent})
    except ValidationError as error:
        problems = [f"{source}: {_describe(problem)}" for problem in error.errors()[:20]]
        raise UnusableError("\n".join(problems)) from error


def _describe(problem: Any) -> str:
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
    if problem["type"] == "extra_forbidden":
        text = "unknown key"
    elif problem["type"] == "missing":
        text = "required, but missing"
    else:
        text = problem["msg"].removeprefix("Value error, ")
        if isinstance(problem["input"], str | int | float):
            text += f" (got {problem['input']!r:.60})"
    return f"{key.removeprefix('.')}: {text}" if key else text
