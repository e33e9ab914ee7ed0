from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rows import noted, refusal

from dolbom.forecast import predict

C = pl.col
SATURDAY = date(2024, 1, 6)


def cases(step=7, last=SATURDAY, **regions):
    return pl.concat(
        pl.DataFrame(
            {
                "region": region,
                "date": [last - timedelta(step * n) for n in range(len(counts))][::-1],
                "cases": np.asarray(counts, float),
            }
        )
        for region, counts in regions.items()
    )


def at(forecast, region, level=0.5):
    return forecast.filter(location=region, output_type_id=level)["value"].to_numpy()


@pytest.fixture(scope="module")
def steady():
    rng = np.random.default_rng(0)
    return cases(**{"01": rng.poisson(400, 60), "02": rng.poisson(5, 60)})


def test_the_output_is_hubverse_with_quantiles_that_never_cross(steady):
    forecast = predict(steady)
    assert forecast.row(0, named=True) | {"value": 0} == {
        "reference_date": SATURDAY + timedelta(7),
        "target": "cases",
        "horizon": 0,
        "location": "01",
        "target_end_date": SATURDAY + timedelta(7),
        "output_type": "quantile",
        "output_type_id": 0.01,
        "value": 0,
    }
    assert len(forecast) == 2 * 4 * 23
    assert forecast.select((C("value").diff().over("location", "horizon") >= 0).all(), low=C("value").min() >= 0).row(
        0
    ) == (True, True)
    assert (at(forecast, "01", 0.025) < 400).all()
    assert (at(forecast, "01", 0.975) > 400).all()
    assert np.ptp([at(forecast, "01", level)[0] for level in (0.025, 0.975)]) < 200


def test_growth_is_learnt():
    weeks = np.arange(40)
    assert at(predict(cases(a=20 * 1.1**weeks, b=50 * 1.1**weeks), cumulative=False), "a") == pytest.approx(
        20 * 1.1 ** np.arange(40, 44), rel=0.15
    )


def test_the_graph_brings_what_a_neighbour_saw_first():
    wave = np.exp(5 + np.random.default_rng(0).normal(0, 0.5, 301))
    wave[-1] = np.exp(6)
    both = cases(a=wave[1:], b=wave[:-1])
    linked, alone = (
        at(predict(both, flows), "b")[0] for flows in (pl.DataFrame({"origin": ["a"], "destination": ["b"]}), None)
    )
    assert abs(np.log(linked) - 6) < 0.7 * abs(np.log(alone) - 6)


def test_nothing_after_as_of_matters(steady):
    day = SATURDAY - timedelta(70)
    flows = pl.DataFrame(
        {"origin": "01", "destination": "02", "date": steady["date"].unique(), "flow": np.arange(60.0)}
    )
    early = (table.filter(C("date") <= day) for table in (steady, flows))
    assert_frame_equal(predict(steady.reverse(), flows, as_of=day), predict(*early))


def test_weeks_run_from_sunday_to_saturday_and_a_missing_day_is_not_zero():
    daily = cases(1, SATURDAY + timedelta(2), a=[10] * 70, b=[0] * 70).remove(region="a", date=SATURDAY - timedelta(1))
    forecast, notes = noted(predict, daily, weekly=True)
    assert forecast["target_end_date"][0] == SATURDAY + timedelta(7)
    assert at(forecast, "a") == pytest.approx([70] * 4, abs=1)
    assert at(forecast, "b") == pytest.approx([0] * 4, abs=0.1)
    assert "the last 2 days" in notes
    assert "1 missing count" in notes


def test_running_totals_are_noticed_and_can_be_declared(steady):
    totals = steady.with_columns(C("cases").cum_sum().over("region"))
    assert "--cumulative" in refusal(predict, totals)
    assert at(predict(totals, cumulative=True), "01") == pytest.approx([400] * 4, rel=0.15)


def test_three_weeks_are_enough_and_two_are_not():
    forecast = predict(cases(a=[3, -1, 8], b=[0, 0, 0]))
    assert forecast["value"].is_finite().all()
    assert at(forecast, "a", 0.975)[0] > 8
    assert "at least 3" in refusal(predict, cases(a=[3, 8]))


def test_monthly_counts_are_refused():
    assert "days apart" in refusal(predict, cases(30, a=[1, 2, 1, 2]))
