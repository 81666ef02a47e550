"""The two ways in which work stops early."""

from inspector.reasons import Cause, Reason


class UnusableError(Exception):
    """A config, template, calibration, model or dataset that cannot be used.

    The message names the file, the value and what to do. Commands print it and exit with 2.
    """


class NotInspectableError(Exception):
    """This panel cannot be inspected; the next one may be."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.reason = Reason(cause, message)
