"""The station's state at one moment, as the page, the health endpoints and the PLC are told it."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from inspector.alarms import Alarm


class State(StrEnum):
    STARTING = "starting"
    READY = "ready"
    FAULT = "fault"
    OBSERVING = "observing"
    STOPPING = "stopping"


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


class ModelTask(StrEnum):
    HOLES = "holes"
    RIMS = "rims"
    DEFECTS = "defects"
    MAP = "map"
    EDGES = "edges"


class Component(BaseModel):
    model_config = ConfigDict(frozen=True)

    health: Health
    detail: str
    """The most urgent alarm's message or, while all is well, what the component is."""

    @classmethod
    def from_alarms(cls, name: str, description: str, alarms: Sequence[Alarm]) -> "Component":
        """`alarms` are all the active ones, most urgent first."""
        for alarm in alarms:
            if alarm.code.startswith(f"{name}."):
                health = Health.FAULT if alarm.blocking else Health.WARNING
                return cls(health=health, detail=alarm.message)
        return cls(health=Health.OK, detail=description)


class StationStatus(BaseModel):
    model_config = ConfigDict(frozen=True)

    state: State
    live: bool
    """Every stage has made progress lately."""
    ready: bool
    """A panel that came now would be inspected, stored and reported."""
    causes: tuple[str, ...]
    """Why the station is not ready, in plain words; empty while it is."""
    components: dict[str, Component]
    """`camera`, `plc`, `inference`, `disk`, `records`, `templates`; perhaps `barcode`, `mqtt`."""
    provider: str
    """The ONNX Runtime execution provider in use; empty until the models are loaded."""
    selected_part: str | None
    model_versions: dict[str, str]
    can_roll_back: bool
    swapped_models: tuple[ModelTask, ...]
    """Those that can be rolled back."""
    calibration_version: str
    stop_line: bool
    bypass: bool
    """The PLC's gate lets every panel through."""
    drift_warning: bool
    panels_in_hand: int
    started_at: datetime

    def brief(self) -> dict[str, object]:
        """For an MES: plain data, which does not change from panel to panel."""
        names = (
            "state",
            "ready",
            "causes",
            "stop_line",
            "bypass",
            "drift_warning",
            "selected_part",
        )
        return {name: getattr(self, name) for name in names}
