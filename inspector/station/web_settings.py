"""The `[web]` section of the configuration."""

from datetime import time
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from inspector.settings import Settings, SettingsPath

_HostName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]+$", to_lower=True)]


def _local(start: time) -> time:
    if start.tzinfo:
        raise ValueError("give the station's local time, without a zone")
    return start


class WebSettings(Settings):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8080, ge=0, le=65535)
    """0 takes any free port."""
    title: str = Field("Panel inspection", min_length=1, max_length=60)
    """The line's name at the top of the page."""
    shifts: tuple[Annotated[time, AfterValidator(_local)], ...] = Field(
        (time(6), time(14), time(22)), min_length=1
    )
    """When each shift starts, in the station's local time."""
    credentials: SettingsPath | None = None
    """The file that `inspector access` keeps. Without one, writes are off."""
    protect_reads: bool = False
    allowed_hosts: tuple[_HostName, ...] = ()
    """DNS names of the station, besides `localhost` and the machine's own name."""
    certificate: SettingsPath | None = None
    private_key: SettingsPath | None = None
    models_folder: SettingsPath | None = None
    """The only folder from which a model can be swapped in."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.protect_reads and not self.credentials:
            raise ValueError("protect_reads needs credentials; make them with `inspector access`")
        if bool(self.certificate) != bool(self.private_key):
            raise ValueError("give both certificate and private_key, or neither")
        return self
