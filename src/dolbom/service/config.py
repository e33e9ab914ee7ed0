"""The server's settings. Each is read from the environment variable DOLBOM_<NAME>."""

import ipaddress
import os
from functools import cache
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator

from dolbom.tables import InputError, Problem
from dolbom.tables.schema import DEFAULT_ZONE
from dolbom.words import phrase

Hour = Annotated[int, Field(ge=0, le=23)]
Days = Annotated[int, Field(ge=1, le=36_500)]


class Config(BaseModel, frozen=True, use_attribute_docstrings=True):
    data: Path = user_data_path("dolbom", appauthor=False)
    """The folder that holds the database, the secret key and the models. `--data` sets it too."""
    database_url: str = Field("", pattern=r"^(postgres(ql)?://.*)?$")
    """`postgresql://USER:PASSWORD@HOST/NAME`. Without it, SQLite in the data folder."""
    host: str = "127.0.0.1"
    """The address to listen on. `0.0.0.0` opens the server to the network. `--host` sets it too."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on. `--port` sets it too."""
    url: str = Field("", pattern=r"^(https://[^/\s?#@]+/?)?$")
    """The TLS proxy's public address, such as `https://care.example.org`. Setting it makes the server connected."""
    proxy: str = "127.0.0.1"
    """The address from which that proxy connects. Only its `X-Forwarded-` headers are believed."""
    tz: ZoneInfo = ZoneInfo(DEFAULT_ZONE)
    """The centre's time zone."""
    lang: Literal["ko", "en"] = "ko"
    """The language of messages, and of pages until a user chooses one."""
    centre: str = ""
    """The centre's name, for messages and pages."""
    mqtt_url: str = Field("", pattern=r"^(mqtts?://.+)?$")
    """The broker: `mqtt://USER:PASSWORD@HOST:PORT`, or `mqtts://` for TLS."""
    mqtt_ca: Path | None = None
    """The certificate that signed the broker's, if the system does not know it."""
    step_minutes: float = Field(10, gt=0, le=1440)
    """How long an alert waits for an acknowledgement before it goes to the next person."""
    morning_hour: Hour = 8
    """The hour from which alerts that can wait are sent."""
    evening_hour: int = Field(20, ge=1, le=24, validate_default=True)
    """The hour from which they wait for the next morning."""
    night_hour: Hour = 3
    """The hour of the nightly work."""
    cap_per_hour: int = Field(20, ge=1)
    """How many messages of one sort an address gets in an hour. An SOS, a fall or a device's alarm is never held."""
    false_alerts_per_month: float = Field(1, ge=0.01, le=30)
    """The budget of false findings for a home."""
    visit_days: Days = 90
    """The days after which a visit is due, for residents with no interval of their own."""
    idle_minutes: int = Field(30, ge=1, le=720)
    """How long a session lasts without use."""
    keep_location_days: int = Field(365, ge=1, le=365)
    """The age at which fixes, and whatever follows from them, are erased."""
    keep_sensor_days: Days = 1095
    """How long home events and heartbeats are kept after they were stored."""
    keep_motion_days: Days = 30
    """How long accelerometer samples are kept after they were stored."""
    import_memory_mib: int = Field(4096, ge=256)
    """The most memory, in MiB, that reading an uploaded file or writing a download may take. Past it, it is refused."""
    backups_kept: int = Field(7, ge=0)
    """How many nightly backups are kept. 0 takes none."""
    backup_folder: Path | None = None
    """Where they go: best on another, encrypted disk. By default `backups` in the data folder."""
    solapi_url: str = "https://api.solapi.com"
    """Solapi's address, or that of a relay to it."""
    tiles_url: str = Field("", pattern=r"^(https?://[A-Za-z0-9.-]+(:[0-9]+)?/\S*\{z\}\S*)?$")
    """A tile server for streets, as `https://HOST/{z}/{x}/{y}.png`. It learns which areas users look at."""
    tiles_credit: str = ""
    """The credit that the tiles' licence asks for, shown under each map."""
    demo: bool = False
    """Marks the data as synthetic, and sends no message out. `dolbom demo` sets it."""

    @field_validator("evening_hour")
    @classmethod
    def _after_the_morning(cls, hour: int, info: ValidationInfo) -> int:
        """Or alerts that can wait would wait for ever."""
        if hour <= info.data.get("morning_hour", 0):
            raise ValueError(f"it must be after {variable('morning_hour')}")
        return hour

    @property
    def connected(self) -> bool:
        return bool(self.url)

    @property
    def tiles(self) -> str:
        return "" if self.demo else self.tiles_url

    @property
    def database_file(self) -> Path:
        return self.data / "dolbom.sqlite3"

    @property
    def secret_file(self) -> Path:
        return self.data / "secret.key"

    @property
    def in_use_mark(self) -> Path:
        """An empty file, which says that the database has been set up and so cannot rightly be empty."""
        return self.data / "in-use"

    @property
    def clock_file(self) -> Path:
        return self.data / "clock.json"

    @property
    def alarm_spool(self) -> Path:
        return self.data / "alarms"

    @property
    def models(self) -> Path:
        return self.data / "models"

    @property
    def welfare_model(self) -> Path:
        return self.models / "welfare.model"

    @property
    def uploads(self) -> Path:
        return self.data / "uploads"

    @property
    def backups(self) -> Path:
        return self.backup_folder or self.data / "backups"


def variable(name: str) -> str:
    return f"DOLBOM_{name.upper()}"


@cache
def config() -> Config:
    given = {name: value for name in Config.model_fields if (value := os.environ.get(variable(name)))}
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        wrong = [(variable(str(it["loc"][0])), it["msg"]) for it in error.errors()]
        raise InputError(Problem(phrase("bad.server_setting", why=why), name) for name, why in wrong) from None


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address.strip("[]")).is_loopback
    except ValueError:
        return address == "localhost"
