"""The station's config file. docs/configuration.md describes it."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from inspector.acquisition.barcode import BarcodeSettings
from inspector.acquisition.camera_settings import CameraSettings
from inspector.calibration.settings import GeometrySettings
from inspector.judgement.grading import GradingSettings
from inspector.mqtt.settings import MqttSettings
from inspector.parts.settings import PartSettings
from inspector.plc.settings import PlcSettings
from inspector.records.settings import RecordsSettings
from inspector.settings import Settings, SettingsPath, read_toml, validate
from inspector.station.line_settings import LineSettings
from inspector.station.master_panel import MasterPanelSettings
from inspector.station.web_settings import WebSettings
from inspector.vision.settings import VisionSettings

_BASES = ("plc_base", "station_base")


class Config(Settings):
    """As much as inspecting a file needs; the line's own sections are checked if present."""

    geometry: GeometrySettings
    vision: VisionSettings = VisionSettings()
    parts: PartSettings = PartSettings()
    grading: GradingSettings = GradingSettings()

    data_dir: SettingsPath | None = None
    camera: CameraSettings | None = None
    plc: PlcSettings | None = None
    barcode: BarcodeSettings | None = None
    line: LineSettings = LineSettings()
    master_panel: MasterPanelSettings | None = None
    records: RecordsSettings = RecordsSettings()
    web: WebSettings = WebSettings()
    mqtt: MqttSettings | None = None


class LineConfig(Config):
    """All that a running station needs."""

    data_dir: SettingsPath
    camera: CameraSettings
    plc: PlcSettings

    @property
    def expects_codes(self) -> bool:
        return self.barcode is not None or self.plc.code_length > 0

    @property
    def identifies(self) -> bool:
        return not self.expects_codes if self.line.identify is None else self.line.identify

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.parts.library is None:
            raise ValueError("parts.library: required, but missing")
        if unset := [key for key in _BASES if key not in self.plc.model_fields_set]:
            raise ValueError(
                f"{' and '.join(f'plc.{key}' for key in unset)}: required, but missing. Give the "
                "first register of each block as the PLC maps it: on some, the lowest registers "
                "are physical outputs"
            )
        if self.line.tracking and self.line.window_s < self.plc.cycle_s + 4 * self.plc.poll_s:
            raise ValueError(
                f"line.window_s ({self.line.window_s:g}) must hold plc.cycle_s "
                f"({self.plc.cycle_s:g}) and four times plc.poll_s ({self.plc.poll_s:g}), or "
                "panels would be lost"
            )
        if self.line.stuck_s < 8 * self.plc.timeout_s:
            raise ValueError(
                f"line.stuck_s ({self.line.stuck_s:g}) must be eight times plc.timeout_s "
                f"({self.plc.timeout_s:g}) or more, or a slow PLC would look like a stuck station"
            )
        return self


def load_config(path: Path) -> Config:
    return validate(Config, read_toml(path), path)


def load_line_config(path: Path) -> LineConfig:
    return validate(LineConfig, read_toml(path), path)
