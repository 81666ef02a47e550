"""What comes of reading one file, whatever its format."""

from dataclasses import dataclass

from inspector.errors import UnusableError
from inspector.parts.template import Point, Template


@dataclass(frozen=True, slots=True)
class PartFile:
    format: str
    templates: tuple[Template, ...]
    """The part, and after it the other hand if the file makes both."""
    edge_bores: int = 0
    warnings: tuple[str, ...] = ()


class RefusedFileError(UnusableError):
    """A refusal, with what the file still tells of its part, so that no sibling stands in."""

    def __init__(self, message: str, name: str | None = None, size_mm: Point | None = None) -> None:
        super().__init__(message)
        self.name = name
        self.size_mm = size_mm


def printable(text: str) -> str:
    """Escape what JSON, XML or a terminal cannot hold: old shares have such bytes in names."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
