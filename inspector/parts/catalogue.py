"""The parts of the library at one moment."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from inspector.errors import NotInspectableError
from inspector.parts.files import SUFFIXES
from inspector.parts.settings import folded
from inspector.parts.template import Point, Template
from inspector.reasons import Cause


@dataclass(frozen=True, slots=True)
class Entry:
    """One file of the library."""

    path: str
    templates: tuple[Template, ...]
    """If there is an `error`, what the file held when it could last be read."""
    error: str | None = None
    name: str | None = None
    size_mm: Point | None = None
    """These two are what a broken file still tells of its part."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class UnusablePart:
    """A part that may come down the line but cannot be judged. No sibling may stand in for it."""

    name: str
    message: str
    sizes_mm: tuple[Point, ...]
    """Each length and width that the part may have; none if nothing could ever be read."""
    last_known: tuple[Template, ...]


class Catalogue:
    """Never changes, so a panel is judged by one state of the library from start to end."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        claims: defaultdict[str, list[tuple[str, Entry, Template | None]]] = defaultdict(list)
        self.files: list[str] = []
        self.warnings: dict[str, tuple[str, ...]] = {}
        """What the importer had to assume or leave out, by the part's name."""
        for entry in entries:
            self.files.append(entry.path)
            self.warnings |= {t.name: entry.warnings for t in entry.templates if entry.warnings}
            known: dict[str, Template | None] = {t.name: t for t in entry.templates}
            if entry.error and (entry.name or not known):
                known.setdefault(entry.name or Path(entry.path).stem, None)
            for name, template in known.items():
                claims[folded(name)].append((name, entry, template))

        self._parts = {key: _settle(rivals) for key, rivals in claims.items()}
        parts = self._parts.values()
        self.templates: Mapping[str, Template] = {
            part.name: part for part in parts if isinstance(part, Template)
        }
        self.unusable = tuple(part for part in parts if isinstance(part, UnusablePart))
        self.errors: Mapping[str, str] = {part.name: part.message for part in self.unusable}

    @classmethod
    def of(cls, templates: Iterable[Template]) -> "Catalogue":
        return cls(Entry(template.name, (template,)) for template in templates)

    def get(self, code: str) -> Template:
        """The part of that name, in any letter case. Labels often add the file's extension."""
        key = folded(code.strip())
        if key not in self._parts and key.endswith(SUFFIXES):
            key = key.rpartition(".")[0]
        part = self._parts.get(key)
        if part is None:
            raise NotInspectableError(Cause.UNKNOWN_PART, f"The library has no part {code!r}.")
        if isinstance(part, UnusablePart):
            raise NotInspectableError(Cause.UNUSABLE_TEMPLATE, part.message)
        return part


def _settle(rivals: list[tuple[str, Entry, Template | None]]) -> Template | UnusablePart:
    """The part behind one name. Copies of a file agree; files that differ cannot both be right."""
    entries = [entry for _, entry, _ in rivals]
    known = tuple(template for _, _, template in rivals if template)
    message = next((entry.error for entry in entries if entry.error), None)
    name = rivals[0][0]
    if message is None:
        if all(template.version == known[0].version != "" for template in known[1:]):
            return known[0]
        paths = " and ".join(entry.path for entry in entries[:3])
        message = f"{paths} differ but both name their part {name!r}; rename or remove one"
    sizes = [(t.length_mm, t.width_mm) for t in known] + [e.size_mm for e in entries if e.size_mm]
    return UnusablePart(name, message, tuple(dict.fromkeys(sizes)), known)
