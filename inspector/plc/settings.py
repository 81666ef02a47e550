"""The `[plc]` section of the config."""

from typing import Literal, Self

from pydantic import Field, model_validator

from inspector.plc.registers import PART_CODE, STATION_BLOCK_SIZE
from inspector.settings import Settings


class PlcSettings(Settings):
    host: str | None = Field(None, min_length=1)
    """For Modbus TCP."""
    port: int = Field(502, ge=1, le=65535)
    serial_port: str | None = Field(None, min_length=1)
    """For Modbus RTU."""
    baud: int = Field(19200, ge=1200)
    parity: Literal["N", "E", "O"] = "E"
    stop_bits: Literal[1, 2] = 1
    local_echo: bool = False
    """The RS-485 adapter hears what it sends."""

    unit: int = Field(1, ge=0, le=255)
    plc_base: int = Field(0, ge=0)
    station_base: int = Field(100, ge=0)
    word_order: Literal["high_first", "low_first"] = "high_first"
    byte_order: Literal["high_first", "low_first"] = "high_first"
    """Of the two characters in each register of the part code."""
    code_length: int = Field(32, ge=0, le=128, multiple_of=2)
    """Characters in the part code; 0 if the PLC does not name parts."""

    cycle_s: float = Field(0.03, ge=0, le=0.5)
    """The longest that the PLC takes from the trigger to the announcement in its registers."""
    poll_s: float = Field(0.01, ge=0.002, le=0.5)
    timeout_s: float = Field(0.5, gt=0, le=3)
    heartbeat_timeout_s: float = Field(2.5, gt=0)
    ack_timeout_s: float = Field(3.0, gt=0)

    @property
    def plc_block_size(self) -> int:
        return PART_CODE + self.code_length // 2

    @property
    def address(self) -> str:
        return self.serial_port or f"{self.host}:{self.port}"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.host is None) == (self.serial_port is None):
            raise ValueError("give either host (Modbus TCP) or serial_port (Modbus RTU)")
        if self.serial_port and not 1 <= self.unit <= 247:
            raise ValueError(f"unit is {self.unit}, but Modbus RTU addresses run from 1 to 247")
        plc_end = self.plc_base + self.plc_block_size
        station_end = self.station_base + STATION_BLOCK_SIZE
        if max(plc_end, station_end) > 65536:
            raise ValueError("a block runs past register 65535; lower plc_base or station_base")
        if self.plc_base < station_end and self.station_base < plc_end:
            raise ValueError(
                f"the PLC's registers {self.plc_base}-{plc_end - 1} overlap the station's "
                f"{self.station_base}-{station_end - 1}; move plc_base or station_base"
            )
        return self
