"""The three causes of silence: the resident is out, a device is dead, or they are at home and not moving."""

from typing import Any

from dolbom.compiling import inner
from dolbom.home.routine.gauges import report
from dolbom.home.routine.profile import CAUSES, DAY, DEAD, HOUR, LEAVING, MINUTE, OWN, STUCK, TICK, Records
from dolbom.home.routine.rhythm import BED
from dolbom.home.sensors import Kind

UNKNOWN, ROOM, EXIT, OTHER = int(Kind.UNKNOWN), int(Kind.ROOM), int(Kind.EXIT), int(Kind.OTHER)
OUTING = HOUR  # an outing lasts at least this long
LATE, OVERDUE, GRACE = 1.5, 3, HOUR  # in a device's usual intervals between heartbeats


@inner
def come_or_go(home: Any, sensors: Records, sensor: Any, now: float) -> None:
    """Follow who is at home, and note which sensors the long silences follow."""
    if now - home.moved > OUTING and home.moved:
        asleep = now - home.moved >= 3 * OUTING and home.absence < (now - home.moved) / HOUR / 2
        last_door = home.moved - LEAVING  # an inner door on the way to the exit is not one itself
        for other in sensors:
            last_door = max(last_door, other.fired * (other.kind != ROOM))
        for other in sensors:
            other.sleeps += asleep and home.moved - other.fired <= LEAVING
            other.pending = other.fired >= last_door and home.absence >= 1 and not asleep
        home.outings += home.absence >= 1 and not asleep
        home.back = now
    if sensor.pending and now - home.back <= LEAVING:
        sensor.outings, sensor.pending = sensor.outings + 1, 0.0
    if sensor.kind == EXIT:
        if home.out and now - home.moved >= OUTING / 2:
            home.arrived = now
        home.door, home.out = now, 1.0
    else:
        home.indoors = now
        home.out = home.out and sensor.kind != BED and now - home.door <= LEAVING and home.door - home.arrived > LEAVING


@inner
def infer_kind(home: Any, sensor: Any) -> None:
    """A door fires in quick pairs, and a room again and again at its own pace. Outings begin and end at an exit."""
    if sensor.given or sensor.named not in (UNKNOWN, OTHER):
        sensor.kind = sensor.given or sensor.named
    elif sensor.named == UNKNOWN and sensor.quick < 0.1 * sensor.fires and sensor.lingers > 0.25 * sensor.fires:
        sensor.kind = ROOM
    else:
        likelier = sensor.outings * home.fires > 2 * home.outings * sensor.fires
        sensor.kind = EXIT if likelier and sensor.outings >= max(2, 2 * sensor.sleeps) else OTHER


@inner
def hear(sensors: Records, episodes: Records, which: int, now: float) -> None:
    """Any message shows that a device, and its hub, are alive. Time that the hub was down is not held against it."""
    if sensors[0].down:
        sensors[0].revived = now
        for sensor in sensors:
            sensor.heard = now
    for each in (0, which):
        sensors[each].heard, sensors[each].down = now, 0.0
        episodes[OWN + CAUSES * each + DEAD].open = 0.0


@inner
def unheard(home: Any, sensors: Records, outages: Records) -> float:
    """For how long we have been unable to hear the home, or zero. No device gets later in that time."""
    lasted = 0.0
    for n in range(len(outages)):
        if outages[n, 0] < home.now <= outages[n, 1]:
            lasted = max(lasted, home.now - outages[n, 0])
    if lasted:
        for sensor in sensors:
            sensor.heard = min(sensor.heard + TICK * (not sensor.down), home.now)
    return lasted


@inner
def beat(sensor: Any, now: float) -> None:
    """A device's interval is the longest of its recent ones. An outage stretches it only by half."""
    gap = now - sensor.beat
    if sensor.beat and gap >= MINUTE:
        sensor.interval = max(0.98 * sensor.interval, min(gap, LATE * sensor.interval) if sensor.interval else gap)
    sensor.beat, sensor.watched = now, 1.0


@inner
def check_devices(home: Any, sensors: Records, episodes: Records, now: float, found: Records, size: Records) -> bool:
    """Report those that are overdue, as one finding if all are late. Say whether a silence can be the resident's."""
    watched, late = 0, 0
    for sensor in sensors:
        watched += sensor.watched > 0
        late += _is_late(sensor, now)
    hub = sensors[0]
    for which in range(len(sensors)):
        sensor = sensors[which]
        allowed = max(OVERDUE * sensor.interval, GRACE) if sensor.interval else DAY + GRACE
        if sensor.watched and now - sensor.heard > allowed and not hub.down:
            blamed = hub if late == watched and now - hub.heard > LATE * sensor.interval else sensor
            blamed.down, blamed.watched, blamed.allowed = 1.0, 0.0, allowed
        if hub.down and home.beat < hub.revived:  # events came back last time, but no heartbeats did
            sensor.watched = 0.0
    for which in range(len(sensors)):
        sensor = sensors[which]
        if sensor.down:
            report(
                episodes,
                OWN + CAUSES * which + DEAD,
                sensor.heard,
                now,
                (now - sensor.heard) / sensor.allowed,
                found,
                size,
            )
    witness = sensors[home.last]
    return not (hub.down or witness.down or _is_late(hub, now) or _is_late(witness, now))


@inner
def _is_late(sensor: Any, now: float) -> bool:
    return bool(sensor.watched and sensor.interval and now - sensor.heard > max(LATE * sensor.interval, GRACE / 4))


@inner
def is_stuck(sensor: Any, episodes: Records, which: int, now: float, found: Records, size: Records) -> bool:
    """Nobody sets off one sensor for a whole day without half an hour's pause, or every minute for six hours."""
    gap, place = now - sensor.fired, OWN + CAUSES * which + STUCK
    if gap <= HOUR / 2 or (gap <= 2 * HOUR and (episodes[place].open or abs(gap - sensor.gap) <= 2)):
        sensor.rapid = (sensor.rapid + gap) * (gap <= 1.5 * MINUTE)
    else:
        sensor.rapid, sensor.steady_since, episodes[place].open = 0.0, now, 0.0
    if episodes[place].open or now - sensor.steady_since > DAY or sensor.rapid > 6 * HOUR:
        report(
            episodes,
            place,
            now - sensor.rapid if sensor.rapid > 6 * HOUR else sensor.steady_since,
            now,
            1.0,
            found,
            size,
        )
    return bool(episodes[place].open)
