import zlib

import polars as pl
from homes import at, at_the_fridge, heartbeats, home, join, up_at_night, without
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from dolbom.home import Profile, days, detect, learn

C = pl.col
LOG = join(without(without(home(), at(37, 10), at(37, 20)), at(38, 9), at(38, 13)), up_at_night(33), at_the_fridge(35))
BEATS = without(heartbeats(), at(38, 9), at(38, 13))
KNOWN_AT_ONCE = ["person", "kind", "start", "raised_at"]
HOURS = st.floats(32 * 24, 39 * 24) | st.sampled_from([33 * 24 + 2, 35 * 24 + 11, 37 * 24 + 17, 38 * 24 + 12])


def test_the_log_has_each_kind_of_episode():
    assert detect(LOG, heartbeats=BEATS)["kind"].to_list() == ["insomnia", "repetition", "inactivity", "device_silent"]


@given(HOURS)
def test_later_rows_change_no_finding_and_no_earlier_day(hours):
    until = at(0, hours)
    whole = detect(LOG, heartbeats=BEATS).filter(C("raised_at") <= until)
    assert_frame_equal(detect(LOG, heartbeats=BEATS, until=until)[KNOWN_AT_ONCE], whole[KNOWN_AT_ONCE])
    scores = days(LOG, until=until).filter(C("date") < until.date())["score"]
    assert scores.equals(days(LOG)["score"].head(len(scores)))


@given(HOURS)
def test_a_profile_goes_on_from_its_bytes_as_it_would_have(hours):
    (profile,) = learn(LOG, heartbeats=BEATS, until=at(0, hours)).values()
    copy = Profile.from_bytes(profile.to_bytes())
    assert (copy.names, copy.until, copy.to_bytes()) == (profile.names, profile.until, profile.to_bytes())
    assert_frame_equal(*(detect(LOG, heartbeats=BEATS, profiles={"p1": it}) for it in (copy, profile)))


def test_another_versions_profile_is_not_read():
    written = zlib.decompress(learn(LOG)["p1"].to_bytes())
    assert Profile.from_bytes(zlib.compress(written.replace(b"[", b"[1", 1))) is None


@given(st.lists(HOURS, min_size=1, max_size=5))
def test_step_by_step_from_profiles_gives_the_findings_of_the_whole(steps):
    profiles, since, found = {}, at(-1), []
    for until in [*sorted(at(0, hours) for hours in steps), at(40)]:
        log, beats = (rows.filter(C("time").is_between(since, until, "right")) for rows in (LOG, BEATS))
        found.append(detect(log, heartbeats=beats, until=until, profiles=profiles))
        profiles, since = learn(log, heartbeats=beats, until=until, profiles=profiles), until
    stepped = pl.concat(found).unique(KNOWN_AT_ONCE, keep="last", maintain_order=True)
    assert_frame_equal(stepped.drop("reason"), detect(LOG, heartbeats=BEATS, until=at(40)).drop("reason"))
