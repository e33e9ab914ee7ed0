import json
import time
from concurrent.futures import ThreadPoolExecutor

from centre import ADMIN, load
from django.utils import timezone
from rows import refusal

from dolbom.service import analysis, outbreak
from dolbom.service.infection import figures
from dolbom.service.models import Pulse
from dolbom.service.registry import residents
from dolbom.service.writes import writing
from dolbom.tables import InputError


def status_of(person):
    return {it["disease"]: it["status"] for it in outbreak.of_person(person)}


def test_a_persons_risk_follows_every_change_of_the_data():
    today = timezone.localdate()
    assert outbreak.of_person("p2") == []
    load("people", "person age\np1 70\np2 80\np3 60")
    assert outbreak.of_person("p2") == []
    load("infections", f"person status status_date disease\np1 infected {today} 홍역\np3 infected {today} influenza")
    assert status_of("p2") == {"influenza": "clear", "measles": "clear"}

    load("places", "place name type\nh Hall 경로당")
    load("visits", "person place\np1 h\np2 h")
    flu, measles = outbreak.of_person("p2")
    assert measles["status"] == "contact" and measles["chance"] > flu["chance"]
    assert json.loads(measles["reason"])["place"] == "Hall"
    assert outbreak.stored() is outbreak.stored()

    load("places", "place name\nh Centre")
    assert json.loads(outbreak.of_person("p2")[1]["reason"])["place"] == "Centre"
    residents.set_standing(ADMIN, "p3", "moved")
    assert status_of("p2") == {"measles": "contact"}
    residents.erase(ADMIN, "p2")
    assert outbreak.of_person("p2") == []


def test_a_disease_with_no_figures_is_named_and_stops_nothing():
    today = timezone.localdate()
    load("people", "person\np1\np2")
    load("infections", f"person status status_date disease\np1 contact 2020-01-01 결핵\np1 infected {today} 결핵")
    assert (status_of("p1"), status_of("p2")) == ({"결핵": "infected"}, {})
    assert figures.of("overview", today, None)["unscored"] == ["결핵"]
    load("infections", f"person status status_date disease\np2 infected {today} measles")
    assert status_of("p1") == {"measles": "clear", "결핵": "infected"}


def test_all_who_wait_when_the_analysis_is_stopped_are_told_so():
    analysis.stop()
    for _ in range(10):  # it is a race
        with ThreadPoolExecutor(analysis.MOST_WAITING) as threads:
            asked = [threads.submit(analysis.ask, "outbreak.of_person", "p1") for _ in range(analysis.MOST_WAITING)]
            time.sleep(0.1)  # less than its process takes to start
            analysis.stop()
        assert {type(it.exception()) for it in asked} <= {InputError, type(None)}


def test_a_call_that_times_out_costs_no_other_call(monkeypatch):
    """Each call waits in its process for a lock that this test holds."""
    monkeypatch.setattr(analysis, "SECOND_PROCESS_AFTER_S", 0)
    analysis.stop()
    with ThreadPoolExecutor(1) as thread:
        with writing():
            patient = thread.submit(analysis.ask, "watching.outages.beat", "patient", timezone.now())
            time.sleep(0.5)  # until it has begun, with the usual patience
            monkeypatch.setattr(analysis.ENGINES, "patience_s", 0.2)
            assert "0.2" in refusal(analysis.ask, "watching.outages.beat", "hasty", timezone.now())
        patient.result()
    assert [it.name for it in Pulse.objects.filter(name__in=("patient", "hasty"))] == ["patient"]
