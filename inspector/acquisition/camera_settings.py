"""The `[camera]` section of the config."""

from typing import Literal, Self

from pydantic import Field, model_validator

from inspector.settings import Settings, SettingsPath

Input = Literal["Line1", "Line2", "Line3"]

_LEAST_CLOSED_MM = 10.0
"""Belt travel for which the gate must stay closed, so that camera and PLC both see it close."""


class CameraSettings(Settings):
    serial_number: str = Field(min_length=1, coerce_numbers_to_str=True)
    features_file: SettingsPath | None = None
    """A .pfs file from pylon Viewer. It is loaded first, so the keys here win."""

    width_px: int = Field(6144, ge=16, le=16384)
    offset_px: int = Field(0, ge=0)
    frame_height_px: int = Field(256, ge=16, le=4096)
    exposure_us: float = Field(100.0, ge=2, le=10_000)
    """For parts whose template names none."""

    encoder_a: Input = "Line1"
    encoder_b: Input = "Line2"
    pre_divider: int = Field(1, ge=1, le=128)
    multiplier: int = Field(1, ge=1, le=32)
    post_divider: int = Field(1, ge=1, le=128)

    sensor: Input = "Line3"
    sensor_inverted: bool = False
    sensor_debounce_us: float = Field(100.0, ge=0, le=10_000)
    terminated: bool = False
    """Only for RS-422 and LVDS signals."""
    sensor_distance_mm: float = Field(65.0, gt=0, le=2000)
    """From the sensor's spot, downstream, to the line that the camera sees."""
    margin_mm: float = Field(25.0, gt=0)
    """Belt that is scanned before and after the panel, as the sensor's spot sees it."""

    max_length_mm: float = Field(3000.0, gt=0, le=20_000)
    """The longest panel. A gate that stays open for longer is a stuck sensor."""
    max_memory_mb: int = Field(1024, ge=1)
    """For the rows of all scans that are still in use."""

    packet_size: int | None = Field(None, ge=220, le=16404)
    packet_delay_ticks: int | None = Field(None, ge=0)

    @property
    def delay_mm(self) -> float:
        """Belt travel from the gate's opening to the first row."""
        return self.sensor_distance_mm - self.margin_mm

    @property
    def hold_mm(self) -> float:
        """Belt travel for which the gate stays open after the sensor has cleared."""
        return self.sensor_distance_mm + self.margin_mm

    @property
    def least_gap_mm(self) -> float:
        return self.hold_mm + _LEAST_CLOSED_MM

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.delay_mm < 0:
            raise ValueError(
                f"margin_mm = {self.margin_mm:g} needs the sensor at least that far upstream,"
                f" but sensor_distance_mm = {self.sensor_distance_mm:g}"
            )
        if len({self.encoder_a, self.encoder_b, self.sensor}) < 3:
            raise ValueError("encoder_a, encoder_b and sensor must be three different inputs")
        return self
