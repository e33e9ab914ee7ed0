"""One pass through a home's log, in order of time. Nothing is raised on the strength of a later row."""

from typing import Any

from dolbom.compiling import compiled, inner
from dolbom.home.routine.gauges import FIRST_WEEK, raise_by, remember, report, set_limit
from dolbom.home.routine.profile import (
    AWAY,
    BURST,
    CAUSES,
    DAY,
    HALF_DAYS,
    HOUR,
    MINUTE,
    NIGHT,
    OWN,
    REPEATED,
    RESTLESS,
    SCALES,
    SILENCE,
    SLOT,
    SLOTS,
    STUCK,
    TICK,
    Records,
)
from dolbom.home.routine.rhythm import BED, learn_day, refit, spreads_from_usual, usual_between
from dolbom.home.routine.silence import EXIT, ROOM, beat, check_devices, come_or_go, hear, infer_kind, is_stuck, unheard

USE = 2 * MINUTE
# For each scale of repetition: the gap at which an event is a whole use, and the gap in which a use drains away.
APART, DRAINED = (20.0, 2.5 * MINUTE, 15.0 * MINUTE), (3.0 * MINUTE, 30.0 * MINUTE, 2.0 * HOUR)
LEAK = (2.0 * HOUR, 2.0 * HOUR, 12.0 * HOUR)  # a gauge also loses a share of its level, all of it in such a gap
UP_FOR = 20 * MINUTE  # less is a trip to the bathroom or for a drink
BUSTLE = 0.06  # of a use is taken off for each use of another sensor: a busy house is not repetition
LINGERING = 2.5  # people stay in rooms, so a room's margin is this much wider
LIE_IN = 0.5  # of a silence counts once it has run through the night, since the hour of rising varies
MAYBE_OUT = 0.3  # of a silence counts where a room's sensor fired just after the exit, as it can on the way out
PACES = (3, 15)  # uses in a busy half hour. Within these, a home of few events needs as little evidence of being up
EARLY_NIGHT = 2  # waking hours of silence before the night that can still be an early bedtime
DAYTIME = (20, 36)  # slots in which a silence can be an outing even if it comes every day
CARRIED_OVER = 0.35  # of its limit is the most that stillness reaches in an outage, leaving time to move after it
SAME_NIGHT, SAME_BOUT, LONG_OUTAGE = 4 * HOUR, HOUR, HOUR


@compiled
def watch(
    homes: Records,
    sensors: Records,
    gauges: Records,
    episodes: Records,
    times: Records,
    which: Records,
    counts: Records,
    clock: Records,
    first_tick: float,
    until: float,
    marked: Records,
    outages: Records,
    margins: Records,
    learn_days: int,
    found: Records,
    days: Records,
    size: Records,
    scratch: Records,
) -> None:
    """Go on from the profile to `until`. A count of zero is a sensor at rest, and a negative one a heartbeat.
    The counts of a stuck sensor are set to zero.

    `clock` holds the local time of each tick from `first_tick` on, and `marked` the days that were false alerts.
    Findings and days are written to `found` and `days`, and their numbers to `size`.
    """
    home, row = homes[0], 0
    for episode in episodes:
        episode.row = -1
    for sensor in sensors:
        if sensor.given or not sensor.kind:
            infer_kind(home, sensor)
    if not home.now:
        home.now = times[0] // TICK * TICK
        home.local = local = clock[int(home.now - first_tick) // TICK]
        home.day, home.slot, home.whole = local // DAY, local % DAY // SLOT, local % DAY < 9 * HOUR
        _begin_day(home, sensors, gauges, margins, learn_days, scratch)
    while True:
        while row < len(times) and times[row] < home.now + TICK:
            hear(sensors, episodes, which[row], times[row])
            if counts[row] > 0:
                _event(home, sensors, gauges, episodes, which[row], times[row], counts[row], found, size)
                counts[row] *= not episodes[OWN + CAUSES * which[row] + STUCK].open
            elif counts[row] < 0:
                beat(sensors[which[row]], times[row])
                home.beat = times[row]
            row += 1
        if home.now + TICK > until:
            break
        home.now += TICK
        home.local = local = clock[int(home.now - first_tick) // TICK]
        _tick(home, sensors, gauges, episodes, unheard(home, sensors, outages), found, size)
        if local % HOUR == 0:
            _hour(home, gauges, episodes, int(local - home.day * DAY) // HOUR - 12, found, size)
        if local // DAY > home.day:
            if home.events:
                _sum_up(home, sensors, gauges, days, size, True)
                false_alert = False
                for day in marked:
                    false_alert |= day == home.day
                _end_day(home, sensors, gauges, false_alert)
                _begin_day(home, sensors, gauges, margins, learn_days, scratch)
            home.day, home.whole, episodes[RESTLESS].open = local // DAY, home.now - home.moved < AWAY, 0.0
        home.slot = local % DAY // SLOT
    home.until = until
    if home.events:
        _sum_up(home, sensors, gauges, days, size, False)


@inner
def _event(
    home: Any,
    sensors: Records,
    gauges: Records,
    episodes: Records,
    which: int,
    now: float,
    count: float,
    found: Records,
    size: Records,
) -> None:
    sensor, slot = sensors[which], int(home.slot)
    gap, stuck = now - sensor.fired, is_stuck(sensor, episodes, which, now, found, size)
    if not stuck:
        come_or_go(home, sensors, sensor, now)
    sensor.fired, sensor.gap = now, gap
    if stuck:
        home.out = home.out and not (which == home.last and sensor.kind == EXIT)
        return
    use = min(count, gap / USE)
    home.moved, home.last = now, which
    home.stillness = home.absence = home.slept = home.held = gauges[SILENCE].level = episodes[SILENCE].open = 0.0
    home.events, home.fires, sensor.fires = home.events + count, home.fires + 1, sensor.fires + 1
    sensor.quick, sensor.lingers = sensor.quick + (gap < MINUTE), sensor.lingers + (gap < 6 * MINUTE)
    sensor.events[slot] += count
    home.hours[slot // 2] += use
    sensor.uses[slot] += use
    home.unknown += use * (home.days >= FIRST_WEEK and gauges[OWN + SCALES * which].days < 2)
    home.uses += use
    if sensor.kind == BED:
        return
    night = gauges[NIGHT]
    home.up = home.up * (night.level > 0) + max(use - 1, 0.0) * USE  # a row that sums an hour stands for time up
    if (
        sensor.weight[slot]
        and raise_by(night, use * sensor.weight[slot], now)
        and now - night.start + home.up >= UP_FOR
    ):
        _passed(home, home.usual, gauges, NIGHT, episodes, NIGHT, now, found, size)

    place, others = OWN + CAUSES * which + REPEATED, home.bustle - sensor.bustle
    home.bustle += use
    sensor.bustle = home.bustle
    episode = episodes[place]
    over = episode.open and now - episode.end > max(SAME_BOUT, 2 * DRAINED[(episode.gauge - OWN) % SCALES])
    if over:
        episode.open = 0.0
    for scale in range(SCALES):
        number = OWN + SCALES * which + scale
        gauge = gauges[number]
        gauge.level *= 0.0 if over else max(1 - gap / LEAK[scale], 0.0)
        gauge.level -= gap / DRAINED[scale] + BUSTLE * others * (scale < SCALES - 1)
        # Events that were summed into one row were not all separate uses.
        passed = raise_by(gauge, min(count, (1 + count) / 2, gap / APART[scale]), now)
        # A slower scale stays high long after a quicker one's episode, and being up at night explains a busy room.
        told = (episode.open and number > max(episode.gauge, OWN + SCALES * which + 1)) or (
            sensor.kind == ROOM and episodes[NIGHT].open
        )
        if passed and not told:
            _passed(home, sensor.usual, gauges, number, episodes, place, now, found, size)


@inner
def _passed(
    home: Any,
    usual: Records,
    gauges: Records,
    number: int,
    episodes: Records,
    place: int,
    now: float,
    found: Records,
    size: Records,
) -> None:
    gauge, episode = gauges[number], episodes[place]
    if not episode.open:
        episode.gauge, episode.last, episode.days, episode.learning = number, home.last, home.days, gauge.learning
    home.explained = home.explained or number != RESTLESS
    episode.usual = usual_between(home, usual, episode.start if episode.open else gauge.start, now)
    report(episodes, place, gauge.start, now, 1 + gauge.over / gauge.limit, found, size)


@inner
def _tick(
    home: Any, sensors: Records, gauges: Records, episodes: Records, outage: float, found: Records, size: Records
) -> None:
    """Let the five minutes that have just ended count, unless they lie in an `outage` that has lasted so long."""
    slot, now = int(home.slot), home.now
    night, silence = gauges[NIGHT], gauges[SILENCE]
    night.level = night.level - home.drain[slot] * TICK / SLOT if home.drain[slot] else 0.0
    if now - episodes[NIGHT].end > SAME_NIGHT:
        episodes[NIGHT].open = 0.0
    still = home.awake[slot] * min(TICK, now - home.moved) / HOUR
    if outage:
        _tick_in_outage(home, sensors[0], silence, episodes[SILENCE], still, outage)
        return
    alive = not home.beat or check_devices(home, sensors, episodes, now, found, size)
    if sensors[0].down or now - home.moved > AWAY:
        home.whole = 0.0
    home.stillness += still
    home.absence += min(TICK, now - home.moved) / HOUR if DAYTIME[0] <= slot < DAYTIME[1] else still
    home.away += still * (home.out or not alive)
    home.slept = home.slept or (home.awake[slot] < 0.25 and home.stillness < EARLY_NIGHT)
    still, gone = _discounted(home, still), _is_gone(home)
    if sensors[0].down:
        silence.level = 0.0
    elif home.moved and not gone and not alive:
        home.held += still
    elif home.moved and not gone:
        passed = raise_by(silence, still + home.held, max(home.moved, sensors[0].revived))
        if passed or episodes[SILENCE].open:
            _passed(home, home.usual, gauges, SILENCE, episodes, SILENCE, now, found, size)
    if alive or sensors[0].down:
        home.held = 0.0


@inner
def _tick_in_outage(home: Any, hub: Any, silence: Any, episode: Any, still: float, outage: float) -> None:
    """Nothing is raised in an outage. This sets how much stillness a home that stays silent after it starts with.

    Missing heartbeats prove an outage, so stillness is counted afresh after a long one. Without heartbeats the silence
    may have been the resident's own, so it goes on counting, up to CARRIED_OVER of the limit.
    """
    most = CARRIED_OVER * silence.limit
    if not home.beat and home.moved and not _is_gone(home) and silence.level < most:
        raise_by(silence, min(_discounted(home, still), most - silence.level), max(home.moved, hub.revived))
    if outage > LONG_OUTAGE:
        if home.beat or episode.open:  # stillness that was already raised can become a new finding, with a new start
            silence.level, hub.revived = 0.0, home.now
        silence.level = min(silence.level, most)
        episode.open = home.held = home.whole = 0.0


@inner
def _discounted(home: Any, still: float) -> float:
    """Hours of stillness count for less if the resident may be lying in, or may have gone out."""
    still *= LIE_IN if home.slept else 1.0
    still *= MAYBE_OUT if home.out else 1.0
    return still


@inner
def _is_gone(home: Any) -> bool:
    """Whether the last event was at an exit."""
    return bool(home.out and home.door > home.indoors)


@inner
def _hour(home: Any, gauges: Records, episodes: Records, span: int, found: Records, size: Records) -> None:
    """Compare the last twelve hours, and the day's busiest three, with those of other days."""
    if not 0 <= span < HALF_DAYS or not home.learnt or not home.events:
        return
    spreads, gauge = spreads_from_usual(home, span), gauges[RESTLESS]
    if spreads > home.busy or home.busiest < 0:
        home.busy, home.busiest = spreads, span
    burst, gauge.level = spreads_from_usual(home, BURST), 0.0
    home.restless = (home.busy + burst) / 2
    if raise_by(gauge, (spreads + burst) / 2, home.now - 12 * HOUR) and not (home.explained or _rewired(home)):
        _passed(home, home.usual, gauges, RESTLESS, episodes, RESTLESS, home.now, found, size)


@inner
def _rewired(home: Any) -> bool:
    """Whether new sensors give so much of today that earlier days are no measure of it."""
    return bool(home.unknown > 0.1 * home.uses)


@inner
def _sum_up(home: Any, sensors: Records, gauges: Records, days: Records, size: Records, complete: bool) -> None:
    row = days[size[1]]
    size[1] += 1
    row.day, row.events, row.learnt, row.restless, row.busiest = (
        home.day,
        home.events,
        home.learnt,
        home.restless,
        home.busiest,
    )
    row.complete = complete
    row.usual = row.busiest_usual = row.busiest_events = row.reached = 0.0
    for slot in range(SLOTS):
        busiest = 0 <= slot // 2 - home.busiest < 12
        row.usual += home.usual[slot]
        row.busiest_usual += home.usual[slot] * busiest
        for sensor in sensors:
            row.busiest_events += sensor.events[slot] * busiest
    for gauge in gauges:
        row.reached = max(row.reached, gauge.peak / gauge.limit if gauge.limit else 0.0)
    row.quiet = -(spreads_from_usual(home, 0) + spreads_from_usual(home, HALF_DAYS - 1)) / 2**0.5 if complete else 0.0
    row.away = home.away + 24 * (not home.whole)


@inner
def _end_day(home: Any, sensors: Records, gauges: Records, marked: bool) -> None:
    """Learn from the day, leaving out what belongs to an episode."""
    ordinary = True
    for number in range(len(gauges)):
        gauge = gauges[number]
        seen = gauge.limit > 0 or gauge.peak > 0
        # A silence that goes on past midnight may be a stay away, which says nothing of days at home.
        accepted = marked and not (number == SILENCE and gauge.level >= gauge.limit)
        if seen and home.whole and remember(gauge, accepted, 2.0 if number == SILENCE else 10.0):
            ordinary = False
        gauge.peak = 0.0
    if _rewired(home):
        home.learnt = 0.0
    if home.whole and ordinary:
        learn_day(home, sensors)
    home.days += 1


@inner
def _begin_day(
    home: Any, sensors: Records, gauges: Records, margins: Records, learn_days: int, scratch: Records
) -> None:
    home.events, home.away, home.explained, home.restless, home.busiest = 0.0, 0.0, 0.0, 0.0, -1.0
    home.uses = home.unknown = 0.0
    for slot in range(SLOTS):
        home.hours[slot // 2] = 0.0
        for sensor in sensors:
            sensor.events[slot] = sensor.uses[slot] = 0.0
    for sensor in sensors:
        infer_kind(home, sensor)
    refit(home, sensors, scratch)
    for number in range(len(gauges)):
        gauge, row = gauges[number], number if number < OWN else OWN + (number - OWN) % SCALES
        margin, floor, cautious = margins[row, 0], margins[row, 1], margins[row, 2]
        if number >= OWN and sensors[(number - OWN) // SCALES].kind == ROOM:
            margin, cautious = margin * LINGERING, cautious * LINGERING
        if number == NIGHT:
            floor *= min(max(home.pace, PACES[0]), PACES[1])
        gauge.learning = learning = home.days < learn_days or gauge.days < min(learn_days, FIRST_WEEK)
        if number == RESTLESS:
            gauge.limit = max(margin, gauge.accepted, cautious * learning) * (home.learnt >= FIRST_WEEK)
        elif gauge.days or number == SILENCE or (number == NIGHT and home.learnt):
            set_limit(gauge, margin, floor, cautious * learning)
