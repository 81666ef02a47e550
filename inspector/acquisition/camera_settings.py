"""The `[camera]` section of the configuration."""

from typing import Literal, Self

from pydantic import Field, model_validator

from inspector.settings import Settings, SettingsPath

Input = Literal["Line1", "Line2", "Line3"]

_LEAST_CLOSED_MM = 10.0


class CameraSettings(Settings):
    serial_number: str = Field(min_length=1, coerce_numbers_to_str=True)
    features_file: SettingsPath | None = None
    """A .pfs file from pylon Viewer, loaded first; the settings here override it."""

    width_px: int = Field(6144, ge=8, le=12288)
    frame_height_px: int = Field(256, ge=16, le=4096)
    exposure_us: float = Field(100.0, ge=2, le=10_000)
    """For parts that name no exposure of their own."""
    flat_field: bool = False

    sensor_distance_mm: float = Field(65.0, gt=0)
    """How far the sensor sits before the line that the camera sees."""
    margin_mm: float = Field(25.0, gt=0)
    """Belt scanned before and after the panel, along the sensor's track."""
    max_length_mm: float = Field(3000.0, gt=0)

    encoder_a: Input = "Line1"
    encoder_b: Input = "Line2"
    gate: Input = "Line3"
    terminated_inputs: tuple[Input, ...] = ()
    """Inputs with RS-422 or LVDS signals. A single-ended input is never terminated."""
    gate_debounce_us: float = Field(100.0, ge=0)
    encoder_debounce_us: float = Field(0.5, ge=0)
    pre_divider: int = Field(1, ge=1)
    multiplier: int = Field(1, ge=1)
    post_divider: int = Field(1, ge=1)

    packet_size_bytes: int = Field(1500, ge=220)
    packet_delay_ticks: int = Field(0, ge=0)
    drain_s: float = Field(0.05, gt=0, le=2)
    """How long a frame may take to arrive, beyond its time on the link."""
    max_memory_mb: int = Field(600, ge=1)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.sensor_distance_mm < self.margin_mm:
            raise ValueError("sensor_distance_mm is under margin_mm; move the sensor upstream")
        if len({self.encoder_a, self.encoder_b, self.gate}) < 3:
            raise ValueError("encoder_a, encoder_b and gate each need an input of their own")
        return self

    @property
    def delay_mm(self) -> float:
        """Belt travel from the gate's opening to the first line: the time to set the exposure."""
        return self.sensor_distance_mm - self.margin_mm

    @property
    def hold_mm(self) -> float:
        """Belt travel for which the gate stays open after the sensor clears."""
        return self.sensor_distance_mm + self.margin_mm

    @property
    def least_gap_mm(self) -> float:
        return self.hold_mm + _LEAST_CLOSED_MM

    @property
    def lines_per_tick(self) -> float:
        return self.multiplier / (self.pre_divider * self.post_divider)
