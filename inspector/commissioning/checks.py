"""What the doctor finds."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    """The station would not start, not be ready, or not inspect some part."""
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Check:
    subject: str
    status: Status
    message: str
    remedy: str = ""
