from datetime import UTC, date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rows import noted, refusal, seoul

import dolbom


def read(*times, **settings):
    return dolbom.read(pl.DataFrame({"person": "a", "time": times, "sensor": "door"}), "events", **settings)[
        "time"
    ].to_list()


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-05 15:04",
        "2024-01-05T15:04:00+09:00",
        "2024-01-05T06:04:00.000Z",
        "2024-01-04 22:04:00-0800",
        "2024-01-05 15:04:00 KST",
        "2024/01/05 15:04:00",
        "2024. 1. 5. 오후 3:04",
        "2024-01-05 오후 3:04:00",
        "2024년 1월 5일 (금) 오후 3시 4분",
        "2024.01.05(금) 15:04",
        "24.01.05 15:04",
        "20240105 15:04",
        "20240105150400",
        "202401051504",
        "Jan 5, 2024 3:04 PM",
        "Fri, 05 Jan 2024 06:04:00 GMT",
        "２０２４-０１-０５ １５:０４",
        "45296.6277777778",
        "45296.62777777",
        "1704434640",
        "1704434640000",
    ],
)
def test_each_spelling_of_a_time_is_the_same_moment(text):
    assert read(text) == [seoul(2024, 1, 5, 15, 4)]


@pytest.mark.parametrize(
    "text",
    [
        "2024년 1월 5일",
        "24.01.05",
        "20240105",
        "240105",
        "2024. 1. 5.",
        "45296",
        45296,
        20240105,
        "5-Jan-24",
        date(2024, 1, 5),
    ],
)
def test_each_spelling_of_a_date_is_the_same_day(text):
    assert dolbom.read(pl.DataFrame({"region": "a", "date": [text], "cases": 1}), "cases")["date"][0] == date(
        2024, 1, 5
    )


def test_twelve_oclock_is_midnight_before_noon_and_noon_after():
    assert [t.hour for t in read("2024. 1. 5. 오전 12:10", "2024. 1. 5. 오후 12:10", "2024-01-05 24:00")] == [0, 12, 0]


def test_one_order_of_day_and_month_serves_a_column():
    assert read("01/02/2024", "13/02/2024")[0] == seoul(2024, 2, 1)
    assert read("01/02/2024", "01/13/2024")[0] == seoul(2024, 1, 2)


@pytest.mark.parametrize("texts", [["03/04/05"], ["01/02/2024", "03/04/2024"], ["28.07.21", "11.09.21"]])
def test_a_date_with_several_readings_is_refused(texts):
    assert f'"{texts[0]}" is ambiguous' in refusal(read, *texts)


@pytest.mark.parametrize("text", ["2024-02-30", "2024-01-05 25:00", "20", "0024-01-05", "15:04", "2024-01", "어제"])
def test_what_is_no_time_is_refused(text):
    assert f'row 2, time: "{text}" is not a date' in refusal(read, "2024-01-05", text)


def test_offsets_may_differ_and_be_missing_after_many_regular_rows():
    times = read(*["2024-01-05T15:04:00+09:00"] * 200, "2024-01-05T06:04:00Z", "2024-01-05 15:04")
    assert set(times) == {seoul(2024, 1, 5, 15, 4)}


@pytest.mark.parametrize(
    ("header", "clock"), [("시간", "오후 3:04"), ("시간", "1504"), ("오전/오후,시간", "오후,3:04")]
)
def test_a_date_beside_a_time_of_day_is_one_time(file, header, clock):
    events = dolbom.read(file(f"날짜,{header},센서\n2024. 1. 5.,{clock},문\n"), "events")
    assert events["time"].to_list() == [seoul(2024, 1, 5, 15, 4)]


def test_a_log_with_no_times_of_day_is_refused():
    assert "no times of day" in refusal(read, *["2024-01-05"] * 30)


def test_a_time_with_no_zone_is_read_in_the_chosen_one():
    assert read("2024-07-05 12:00", tz="Europe/London") == [datetime(2024, 7, 5, 11, tzinfo=UTC)]
    assert read("1988-07-05 12:00") == [datetime(1988, 7, 5, 2, tzinfo=UTC)]  # Korea had summer time that year
    assert "not a time zone" in refusal(read, "2024-01-05", tz="Seoul")


def test_a_frame_keeps_its_own_zone_unless_that_is_only_utc():
    frame = pl.DataFrame({"person": "a", "time": [datetime(2024, 1, 5, tzinfo=UTC)], "sensor": "door"})
    assert dolbom.read(frame, "events")["time"][0].hour == 9
    for tz, hour in {"UTC": 0, "Europe/Paris": 1}.items():
        assert dolbom.read(dolbom.read(frame, "events", tz=tz), "events")["time"][0].hour == hour


def test_a_change_of_the_clock_is_never_passed_over():
    assert "does not exist" in refusal(read, "2024-03-31 01:30", tz="Europe/London")
    assert "occurs twice" in noted(read, "2024-10-27 01:30", tz="Europe/London")[1]


@given(
    st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%Y. %m. %d. %p %I:%M:%S", "%Y%m%d%H%M%S", "%d %b %Y %H:%M:%S"]),
)
def test_any_time_survives_being_written(times, pattern):
    assert read(*(t.strftime(pattern) for t in times)) == [seoul(*t.timetuple()[:6]) for t in times]
