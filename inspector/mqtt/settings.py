"""The `[mqtt]` section. It holds no secret, since configs are audited and backed up."""

import hashlib
import re
import ssl
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from inspector.errors import UnusableError
from inspector.settings import Settings, SettingsPath

_HOST = re.compile(r"[\w.-]+|(?:[\da-fA-F.]*:){2,7}[\da-fA-F.]*(?:%\w+)?")


class MqttSettings(Settings):
    host: str
    port: int | None = Field(default=None, ge=1, le=65535)
    """By default 8883, or 1883 without TLS."""
    topic: str = Field(min_length=1, max_length=200)
    """What this station's topics begin with. No two stations may share it."""
    client_id: str | None = Field(default=None, min_length=1, max_length=200)
    protocol: Literal["5", "3.1.1"] = "5"
    """In 3.1.1 a broker cannot say that it refuses a message."""
    tls: bool = True
    ca_file: SettingsPath | None = None
    """By default, the authorities that the computer trusts."""
    certificate: SettingsPath | None = None
    private_key: SettingsPath | None = None
    username: str | None = Field(default=None, min_length=1, max_length=1000)
    password_file: SettingsPath | None = None
    backfill: bool = False
    """At the first start, also send the panels that are stored already."""
    keepalive_s: int = Field(default=10, ge=5, le=3600)
    reconnect_s: float = Field(default=2, gt=0, le=3600)

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)

    @property
    def address(self) -> str:
        return f"{self.host} port {self.broker_port}"

    @property
    def identity(self) -> str:
        """The same at each start, so that an old connection's will cannot follow the new state."""
        return self.client_id or f"inspector{hashlib.sha256(self.topic.encode()).hexdigest()[:14]}"

    def check_files(self) -> None:
        self.password()
        self.tls_context()

    def password(self) -> str | None:
        if not self.password_file:
            return None
        try:
            password = self.password_file.read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeDecodeError) as error:
            why = error.strerror if isinstance(error, OSError) else "not UTF-8 text"
            raise UnusableError(f"mqtt.password_file {self.password_file}: {why}") from None
        if not password:
            raise UnusableError(f"mqtt.password_file {self.password_file}: empty")
        return password

    def tls_context(self) -> ssl.SSLContext | None:
        if not self.tls:
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.certificate:
                # Without a password, OpenSSL would ask the terminal for that of an encrypted key.
                context.load_cert_chain(self.certificate, self.private_key, password="")
        except OSError as error:
            files = ", ".join(map(str, filter(None, self._tls_files)))
            raise UnusableError(
                f"[mqtt] {files}: {error.strerror}; give PEM certificates and an unencrypted key"
            ) from error
        return context

    @property
    def _tls_files(self) -> tuple[SettingsPath | None, ...]:
        return self.ca_file, self.certificate, self.private_key

    @field_validator("protocol", mode="before")
    @classmethod
    def _unquoted(cls, protocol: object) -> object:
        return "5" if protocol in (5, "5.0") else protocol

    @field_validator("topic")
    @classmethod
    def _publishable(cls, topic: str) -> str:
        if re.search(r"[+#]|^[$\s]|[/\s]$", topic) or not topic.isprintable():
            raise ValueError(
                'give one such as "plant/line2/inspection": no + or #, no $ first, no / last'
            )
        return topic

    @model_validator(mode="after")
    def _complete(self) -> Self:
        # Checked here, where the refusal does not quote it: a URL may hold a password.
        if not _HOST.fullmatch(self.host):
            raise ValueError("host: give only a name or an address; port and tls have their keys")
        if bool(self.certificate) != bool(self.private_key):
            raise ValueError("give both certificate and private_key, or neither")
        if any(self._tls_files) and not self.tls:
            raise ValueError("ca_file and certificate have no effect with tls = false")
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        return self
