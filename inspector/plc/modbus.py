"""Holding registers over Modbus TCP or RTU, with a deadline on every call and no hidden retry."""

from collections.abc import Callable

from pymodbus.client import ModbusSerialClient, ModbusTcpClient
from pymodbus.exceptions import ConnectionException, ModbusException
from pymodbus.pdu import ModbusPdu, PDUexception

from inspector.plc.settings import PlcSettings

_EXCEPTIONS = {
    1: "illegal function",
    2: "illegal data address",
    3: "illegal data value",
    4: "device failure",
    6: "device busy",
    10: "gateway path unavailable",
    11: "no answer behind the gateway",
}


class ModbusError(Exception):
    """A call failed. The connection is closed, and the next call opens a new one."""

    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(message)
        self.remedy = remedy


class Modbus:
    """For one thread at a time."""

    def __init__(self, settings: PlcSettings) -> None:
        self._settings = settings
        self._client: ModbusTcpClient | ModbusSerialClient
        # A retry would repeat a write that may have arrived, and stretch the deadline.
        if settings.serial_port:
            self._client = ModbusSerialClient(
                settings.serial_port,
                baudrate=settings.baud,
                parity=settings.parity,
                stopbits=settings.stop_bits,
                handle_local_echo=settings.local_echo,
                timeout=settings.timeout_s,
                retries=0,
            )
        else:
            self._client = ModbusTcpClient(
                str(settings.host), port=settings.port, timeout=settings.timeout_s, retries=0
            )

    def read(self, address: int, count: int) -> list[int]:
        unit = self._settings.unit
        answer = self._call(
            f"a read of registers {address}-{address + count - 1}",
            lambda: self._client.read_holding_registers(address, count=count, device_id=unit),
            lambda reply: len(reply.registers) == count,
        )
        return list(answer.registers)

    def write(self, address: int, values: list[int]) -> None:
        self._call(
            f"a write to registers {address}-{address + len(values) - 1}",
            lambda: self._client.write_registers(address, values, device_id=self._settings.unit),
            lambda reply: (reply.address, reply.count) == (address, len(values)),
        )

    def close(self) -> None:
        self._client.close()

    def _call(
        self, what: str, request: Callable[[], ModbusPdu], fits: Callable[[ModbusPdu], bool]
    ) -> ModbusPdu:
        remedy = "Check the PLC's power, the cable, and the address and unit in [plc]."
        try:
            reply = request()
        except (ConnectionException, OSError):
            problem = "cannot be reached"
        except ModbusException:
            problem = f"did not answer {what} within {self._settings.timeout_s:g} s"
        else:
            if isinstance(reply, PDUexception):
                code = reply.exception_code
                problem = f"refused {what}: {_EXCEPTIONS.get(code, f'exception {code}')}"
                remedy = "Map both register blocks in the PLC, or correct their bases in [plc]."
            elif fits(reply):
                return reply
            else:
                # RTU has no transaction ids, so a late reply can pose as the next one.
                problem = f"answered {what} with the reply to another request"
                remedy = "Raise timeout_s in [plc], and keep other masters off the bus."
        self.close()
        raise ModbusError(f"The PLC at {self._settings.address} {problem}", remedy)
