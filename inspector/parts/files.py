"""Loading a part from a template or a drilling program, and saving it as a template."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from inspector.errors import UnusableError
from inspector.parts import programs, toml_format
from inspector.parts.drawing import draw_svg
from inspector.parts.part_file import PartFile
from inspector.parts.rules import apply_rules
from inspector.parts.settings import PartSettings
from inspector.parts.template import Template

SUFFIXES = (".toml", *programs.SUFFIXES)

_DEFAULTS = PartSettings()


def load_template(path: Path, settings: PartSettings = _DEFAULTS) -> Template:
    """The part in `path`, with the rules applied and its version set."""
    return read_part_file(path, settings).templates[0]


def read_part_file(path: Path, settings: PartSettings = _DEFAULTS) -> PartFile:
    suffix = path.suffix.lower()
    if suffix in programs.SUFFIXES:
        file = programs.read(path, settings.profile_for(path.name))
    elif suffix in programs.UNSUPPORTED:
        raise UnusableError(f"{path}: {programs.UNSUPPORTED[suffix]}")
    else:
        file = toml_format.read(path)
    templates = tuple(_versioned(apply_rules(template, settings)) for template in file.templates)
    return replace(file, templates=templates)


def why_not_read(path: str) -> str:
    """For a file in a library whose name does not end in one of the `SUFFIXES`."""
    other = f"only {', '.join(SUFFIXES)} files are read"
    return programs.UNSUPPORTED.get(Path(path).suffix.lower(), other)


def _versioned(template: Template) -> Template:
    digest = hashlib.sha256(template.model_dump_json().encode()).hexdigest()
    return template.model_copy(update={"version": digest[:12]})


def save_template(template: Template, path: Path) -> None:
    if path.suffix.lower() in programs.SUFFIXES:
        raise UnusableError(f"{path}: a template is TOML; end its name in .toml")
    _write(toml_format.dumps(template), path)


def save_drawing(template: Template, path: Path) -> None:
    if path.suffix.lower() != ".svg":
        raise UnusableError(f"{path}: a drawing is SVG; end its name in .svg")
    _write(draw_svg(template), path)


def _write(text: str, path: Path) -> None:
    """In one step, so that a watching station never reads half of it."""
    draft = path.parent / f".{path.name}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise UnusableError(f"{path}: cannot be written: {error.strerror}") from error
