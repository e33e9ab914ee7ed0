"""What staff record about a resident: guardians, zones, consents, devices, calls and visits, and snoozes."""

import datetime as dt
from typing import Literal

from ninja import Query, Router, Status
from pydantic import Field, FiniteFloat

from dolbom.kinds import SNOOZABLE
from dolbom.service import models
from dolbom.service.api import tables
from dolbom.service.api.forms import (
    Day,
    Given,
    Local,
    Moment,
    OfResident,
    Page,
    PagedSpan,
    Request,
    Shown,
    Text,
    Whose,
    Word,
)
from dolbom.service.registry import consent, devices, residents

router = Router(tags=["care"])


class Guardian(OfResident):
    name: str
    relation: str
    phone: str
    email: str


class NewGuardian(Given):
    person: Word
    name: Word = ""
    relation: Word = ""
    phone: Word = ""
    email: Word = ""


@router.get("/guardians", response=Page[Guardian])
def list_guardians(request: Request, query: Query[Whose]) -> object:
    return query.about_residents(request, models.Guardian.objects.all())


@router.post("/guardians", response=tables.Loaded)
def add_guardian(request: Request, given: NewGuardian) -> object:
    return tables.added(request, "guardians", [given.model_dump()])


@router.delete("/guardians/{int:id}", response={204: None})
def remove_guardian(request: Request, id: int) -> None:
    residents.remove_row(request.auth, "guardians", id)


class NewZone(Given):
    person: Word = Field(description="An admin may give `*` for everyone.")
    lat: FiniteFloat
    lon: FiniteFloat
    radius_m: FiniteFloat
    name: Word = ""


@router.get("/zones", response=tables.Rows)
def list_zones(request: Request, query: Query[Whose]) -> object:
    return tables.read_table(request, "zones", PagedSpan(**query.model_dump()))


@router.post("/zones", response=tables.Loaded)
def add_zone(request: Request, given: NewZone) -> object:
    """A circle. A polygon goes in as a row of the table `zones`."""
    return tables.added(request, "zones", [given.model_dump()])


@router.delete("/zones/{int:record}", response={204: None})
def remove_zone(request: Request, record: int) -> None:
    residents.remove_row(request.auth, "zones", record)


class Consent(OfResident):
    kind: str
    state: str
    given_by: str
    basis: str
    date: dt.date
    at: Local
    recorded_by: str


class Decision(Given):
    person: Word
    kind: Literal["health", "location", "both"]
    state: models.Consent.State
    given_by: Word = ""
    basis: Text = Field("", description="Needed for consent that is given or statutory.")
    date: Day | None = None


@router.get("/consents", response=Page[Consent])
def list_consents(request: Request, query: Query[Whose]) -> object:
    return query.about_residents(request, models.Consent.objects.all(), newest_first=True)


@router.post("/consents", response={204: None})
def record_consent(request: Request, given: Decision) -> None:
    """A withdrawal erases the data that the consent covered."""
    consent.record(request.auth, **given.model_dump(mode="json", exclude={"date"}), on=given.date)


class Device(OfResident):
    kind: str
    name: str
    topic: str | None
    added: Local
    revoked: Local | None
    heard: Local | None
    battery: float | None
    unusable: int = Field(description="How many of its messages could not be used.")
    fault: str = Field(description="A word for why the last of those could not.")
    unread_message: str = Field(description="The start of the last message that could not be interpreted.")
    at_qos_0: bool = Field(description="It publishes at QoS 0, so a message can be lost on the way.")
    test_until: Local | None = Field(description="Until then, its next SOS is a test and alerts nobody.")


class Sensor(Shown):
    """A Zigbee device behind a hub."""

    id: int
    name: str
    role: str = Field(description="`sos`, `sos_key`, `button`, `detector`, `activity`, `other`, or blank if unknown.")
    marked_sos: bool = Field(description="Staff have said that any press of it is an SOS.")
    heard: Local | None
    pressed: Local | None
    understood: bool
    battery: float | None
    battery_low_since: Local | None
    offline_since: Local | None


class SensorChange(Given):
    marked_sos: bool


class Paired(Shown):
    device: Device
    path: str = Field(description="Where the device posts to. It is a secret, and is shown only now.")


class NewDevice(Given):
    person: Word
    kind: models.Device.Kind = models.Device.Kind.ANY
    name: Word = ""
    topic: Word | None = Field(None, description="The MQTT topic at or under which it publishes.")
    consent: Text = Field("", description="Who agreed, and on what basis. Needed unless it is on record.")


@router.get("/devices", response=Page[Device])
def list_devices(request: Request, query: Query[Whose]) -> object:
    return query.about_residents(request, models.Device.objects.all())


@router.post("/devices", response={201: Paired})
def add_device(request: Request, given: NewDevice) -> object:
    facts = given.model_dump(mode="json", exclude={"consent"})
    return Status(201, devices.add(request.auth, **facts, agreed=given.consent)._asdict())


@router.delete("/devices/{int:id}", response={204: None})
def revoke_device(request: Request, id: int) -> None:
    devices.revoke(request.auth, id)


@router.post("/devices/{int:id}/test", response=Device)
def expect_test_press(request: Request, id: int) -> object:
    """Its next SOS, if it comes within two minutes, is an alert with the verdict `test`, and is sent to nobody."""
    return devices.expect_test_press(request.auth, id)


@router.get("/devices/{int:id}/sensors", response=list[Sensor])
def list_sensors(request: Request, id: int) -> object:
    return devices.sensors(request.auth, id)


@router.patch("/sensors/{int:id}", response=Sensor)
def mark_sensor(request: Request, id: int, given: SensorChange) -> object:
    return devices.mark_sos(request.auth, id, given.marked_sos)


class Contact(OfResident):
    kind: str
    at: Local
    note: str
    by: str


class NewContact(Given):
    person: Word
    kind: models.Contact.Kind
    note: Text = ""
    at: Moment | None = None


@router.get("/contacts", response=Page[Contact])
def list_calls_and_visits(request: Request, query: Query[Whose]) -> object:
    return query.about_residents(request, models.Contact.objects.all(), newest_first=True)


@router.post("/contacts", response={201: Contact})
def log_call_or_visit(request: Request, given: NewContact) -> object:
    return Status(201, residents.log_contact(request.auth, **given.model_dump()))


class Snooze(OfResident):
    kind: str
    programme: str
    until: dt.date | None = Field(description="Null for a programme that was declined.")
    by: str
    at: Local


class NewSnooze(Given):
    person: Word
    kind: Word = Field(json_schema_extra={"enum": list(SNOOZABLE)})
    until: Day


class Decline(Given):
    person: Word
    programme: Word = Field(min_length=1)


@router.get("/snoozes", response=Page[Snooze])
def list_snoozes_and_declines(request: Request, query: Query[Whose]) -> object:
    return query.about_residents(request, models.Snooze.objects.all(), newest_first=True)


@router.post("/snoozes", response={201: Snooze})
def snooze(request: Request, given: NewSnooze) -> object:
    """Leave a kind off the day's list before `until`. A new alert is still raised and sent."""
    return Status(201, residents.snooze(request.auth, **given.model_dump()))


@router.post("/declines", response={201: Snooze})
def decline(request: Request, given: Decline) -> object:
    """The resident does not want this programme, so it is not listed for them again."""
    return Status(201, residents.decline(request.auth, **given.model_dump()))


@router.delete("/snoozes/{int:id}", response={204: None})
def undo_snooze_or_decline(request: Request, id: int) -> None:
    residents.unsnooze(request.auth, id)
