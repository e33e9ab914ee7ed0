"""Homes in which nothing moves, devices from which nothing comes, and alarms that could not sound.

Each is a `device_silent` alert for as long as it lasts. The rule for a home is the brief's own.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

import polars as pl
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from dolbom.brief.silence import SILENCE, as_gone_out, silences, silent_homes
from dolbom.kinds import Cause
from dolbom.service.alerts import states
from dolbom.service.ingest.hubs import ALARM_ROLES, LOW_BATTERY_PERCENT
from dolbom.service.models import Alert, Device, Outage, Resident, Sensor, Watch
from dolbom.service.registry import consent, devices, records
from dolbom.service.watching import engines, outages
from dolbom.service.writes import each_in_turn
from dolbom.tables import encoded
from dolbom.words import Phrase, phrase

HOUR = timedelta(hours=1)
HUB_DOWN = HOUR  # for which a hub may be offline, and for which a device has to come back after an outage
BACK_WITHIN = 3 * HOUR  # of the end of a mass outage. A hub with no heartbeats is heard only when somebody moves
SENSOR_UNHEARD = timedelta(days=3)  # a button that sleeps still reports its battery about once a day
UP_TO_DATE = timedelta(minutes=15)  # a home that has not been judged this lately is still sending its backlog
STORED_AT_ONCE = 10
_RAISES_ALARMS = Q(marked_sos=True) | Q(role__in=ALARM_ROLES)
LAST_HEARD = pl.Schema({"person": pl.String(), "time": pl.Datetime()})
FINDINGS = pl.Schema({"person": pl.String(), "kind": pl.String(), "ongoing": pl.Boolean(), "cause": pl.String()})


class Silence(NamedTuple):
    """`key` stays the same for as long as it lasts. One that is `excused` is no news, or not the resident's trouble."""

    key: str
    person: str
    cause: str
    start: datetime
    reason: str
    excused: bool
    device: int | None = None
    sensor: str = ""
    table: str = ""


def check(now: datetime) -> None:
    """Raise an alert for each new silence, and close those whose silence has ended."""
    stored = {it.key: it for it in Alert.objects.filter(kind="device_silent", key__isnull=False, ongoing=True)}
    # One that was found while the resident was away is raised again if it outlasts their stay.
    told = {key for key, alert in stored.items() if key and alert.verdict != Alert.Verdict.AWAY}
    found = {it.key: it for it in (*_of_homes(now, told), *_of_devices(now), *_of_alarms(now))}
    ended = [alert for key, alert in stored.items() if key not in found]
    outdated = [it for it in found.values() if it.key in told and now - stored[it.key].end > HOUR]
    new = [it for it in found.values() if it.key not in told and not it.excused]
    each_in_turn(ended, states.mark_over, STORED_AT_ONCE)
    each_in_turn(outdated, partial(_bring_up_to_date, now=now), STORED_AT_ONCE)
    each_in_turn(new, partial(_raise, now=now), STORED_AT_ONCE)


def _bring_up_to_date(silence: Silence, now: datetime) -> None:
    alert = Alert.objects.filter(key=silence.key)
    alert.update(end=now)
    alert.filter(cause=silence.cause).update(reason=silence.reason)


def _raise(silence: Silence, now: datetime) -> None:
    alert = Alert.objects.filter(key=silence.key).first() or Alert(person_id=silence.person, key=silence.key)
    if alert.pk and alert.ongoing and alert.verdict != Alert.Verdict.AWAY:  # another worker has just told of it
        return
    alert.kind, alert.cause, alert.ongoing = "device_silent", silence.cause, True
    alert.start, alert.end, alert.raised_at = silence.start, now, now
    alert.device_id, alert.sensor, alert.table = silence.device, silence.sensor, silence.table
    alert.score, alert.reason = 1, silence.reason
    states.admit(alert, now)


def live_homes() -> QuerySet[Watch]:
    """Those that a device is reporting on."""
    return Watch.objects.filter(table="events", due__isnull=False, arrived__isnull=False, moved__isnull=False)


def explaining(people: Sequence[str]) -> pl.DataFrame:
    """Their homes' findings that are still going on, as `silent_homes` takes them."""
    ongoing = Alert.objects.filter(person__in=people, table="events", ongoing=True, withdrawn=False)
    return records.frame_of(ongoing.values_list(*FINDINGS), FINDINGS)


def _of_homes(now: datetime, told: set[str]) -> Iterator[Silence]:
    watches = {it.person_id: it for it in live_homes().filter(moved__lte=now - SILENCE).defer("profile")}
    if not watches:
        return
    last_moved = records.frame_of(((it.person_id, it.moved) for it in watches.values()), LAST_HEARD)
    local_now, unheard = pl.lit(timezone.localtime(now)), outages.of(watches, now)
    silent = silences(last_moved, local_now, "sensors")
    keys = {
        person: f"still:{watches[person].pk}:{start.timestamp()}" for person, start in silent["person", "start"].rows()
    }
    news = [
        person
        for person, start in silent_homes(last_moved, explaining(list(watches)), local_now)["person", "start"].rows()
        if keys[person] not in told
        and (watches[person].until or start) > now - UP_TO_DATE
        and outages.time_heard(unheard[person], start, now) >= SILENCE
    ]
    for row in as_gone_out(silent, engines.who_went_out(news, now)).iter_rows(named=True):
        person = row["person"]
        yield Silence(
            keys[person], person, row["cause"], row["start"], row["reason"], person not in news, table="events"
        )


def _of_devices(now: datetime) -> Iterator[Silence]:
    offline = Outage.objects.filter(device=OuterRef("pk"), cause=Outage.Cause.HUB, end=None, start__lt=now - HUB_DOWN)
    home = live_homes().filter(device=OuterRef("pk"), arrived__gt=OuterRef("since") - SILENCE)
    dead_hub = Alert.objects.filter(person=OuterRef("person"), table="events", cause=Cause.DEAD_HUB, ongoing=True)
    not_back = Outage.objects.filter(
        device=OuterRef("pk"), cause=Outage.Cause.MASS, start__gte=OuterRef("since"), end__lt=now - BACK_WITHIN
    )
    candidates = devices.with_since().annotate(
        offline=Exists(offline), home=Exists(home), dead_hub=Exists(dead_hub), not_back=Exists(not_back)
    )
    silent = list(
        candidates.filter(devices.is_silent(now) | Q(offline=True) | Q(not_back=True)).select_related("person")
    )
    excused = _excused({it.pk: it.person_id for it in silent}, now)
    for device in silent:
        since = device.heard or device.added
        told_otherwise = device.dead_hub if device.offline or device.not_back else device.home
        what = device.name or phrase(f"device.{device.kind}")
        reason = phrase("reason.silent_device", device=what, last=outages.said(since), hours=(now - since) // HOUR)
        yield Silence(
            f"silent:{device.pk}:{since.timestamp()}",
            device.person_id,
            Cause.NOT_BACK if device.not_back else Cause.NO_DATA,
            since,
            encoded(reason),
            told_otherwise or device.pk in excused or not _is_watched(device),
            device.pk,
        )


def _is_watched(device: Device) -> bool:
    """Whether its data is wanted, or it is there to raise an alarm, which needs no consent."""
    resident = device.person
    if resident.standing != Resident.Standing.ACTIVE:
        return False
    has_consent = any(consent.allows(resident, table) for table in devices.LOGS[device.kind])
    return has_consent or device.sensors.filter(_RAISES_ALARMS).exists()


def _excused(people: dict[int, str], now: datetime) -> set[int]:
    """Of these devices and their residents, the devices that we could not have heard until lately."""
    unheard = outages.of(set(people.values()), now, leaving_out=(Outage.Cause.HUB, Outage.Cause.MASS))
    shared = Outage.objects.filter(Q(end=None) | Q(end__gt=now - HUB_DOWN), cause=Outage.Cause.MASS)
    return set(shared.values_list("device", flat=True)) | {
        device
        for device, person in people.items()
        if any(end > now - HUB_DOWN and start < now for start, end in unheard[person])
    }


def _of_alarms(now: datetime) -> Iterator[Silence]:
    """SOS buttons and detectors that are flat or out of reach."""
    in_use = Sensor.objects.filter(_RAISES_ALARMS, device__revoked=None).select_related("device__person")
    out_of_reach = Q(offline_since__isnull=False) | Q(heard__lt=now - SENSOR_UNHEARD)
    sensors = list(in_use.filter(out_of_reach | Q(battery_low_since__isnull=False)))
    # A pendant that posts for itself is known to be a button once it has been pressed. A phone runs low every day.
    pressed = Alert.objects.filter(device=OuterRef("pk"), kind="sos", sensor="")
    pendants = Device.objects.filter(Exists(pressed), revoked=None, battery__lte=LOW_BATTERY_PERCENT).exclude(
        kind="phone"
    )
    flat_pendants = list(pendants.select_related("person"))
    theirs = {it.pk: it.person_id for it in (*flat_pendants, *(sensor.device for sensor in sensors))}
    excused = _excused(theirs, now)
    hubs_down = Outage.objects.filter(Q(end=None) | Q(end__gt=now - HUB_DOWN), cause=Outage.Cause.HUB)
    unheard_hubs = {*hubs_down.values_list("device", flat=True), *devices.silent(now).values_list("pk", flat=True)}

    def trouble(device: Device, sensor: str, cause: Cause, start: datetime, reason: Phrase, *, moot: bool) -> Silence:
        is_excused = moot or device.pk in excused or device.person.standing != Resident.Standing.ACTIVE
        key = f"{cause}:{device.pk}:{sensor}"
        return Silence(key, device.person_id, cause, start, encoded(reason), is_excused, device.pk, sensor)

    for sensor in sensors:
        if since := sensor.battery_low_since:
            reason = phrase("reason.low_battery", device=sensor.name)
            yield trouble(sensor.device, sensor.name, Cause.LOW_BATTERY, since, reason, moot=False)
        if (since := sensor.offline_since or sensor.heard) and (sensor.offline_since or now - since > SENSOR_UNHEARD):
            reason = phrase("reason.unreachable_sensor", device=sensor.name, last=outages.said(since))
            moot = sensor.device_id in unheard_hubs
            yield trouble(sensor.device, sensor.name, Cause.UNREACHABLE, since, reason, moot=moot)
    for device in flat_pendants:
        reason = phrase("reason.low_battery", device=device.name or phrase(f"device.{device.kind}"))
        yield trouble(device, "", Cause.LOW_BATTERY, device.heard or now, reason, moot=False)
