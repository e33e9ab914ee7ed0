"""What staff are shown of a message is what became of it."""

import pytest
from centre import ADMIN, later, load, resident, send, staff, stored
from gateways import Gateway, Response, Solapi
from servers import Dolbom, eventually

from dolbom.service.alerts import channels, delivery, setup
from dolbom.service.alerts.outbox import Outbox
from dolbom.service.models import Alert, Message

GUARDIAN, NURSE = "01000000000", "01000000001"


@pytest.fixture
def sos():
    post = resident()
    staff("nurse", phone=NURSE)
    load("people", "person nurse\np1 nurse")
    load("guardians", f"person phone\np1 {GUARDIAN}")
    post("alarm=sos")


@pytest.fixture
def solapi(setting):
    with Solapi() as it:
        setting(solapi_url=it.url)
        setup.add_channel(ADMIN, "texts", it.channel)
        yield it


def guardians_state():
    return Message.objects.get(address=GUARDIAN).state


def test_a_text_that_solapi_has_accepted_is_sent_only_once_it_is_delivered(sos, solapi):
    solapi.outcomes[GUARDIAN] = ["3000", "4000"]
    states = []
    for seconds in (0, 5, 10):
        send(later(seconds=seconds))
        states.append(guardians_state())
    assert (states, solapi.phones) == (["accepted", "accepted", "sent"], [GUARDIAN])


def test_when_solapi_reports_a_failure_the_nurse_is_told_at_once(sos, solapi):
    solapi.outcomes[GUARDIAN] = ["3032"]
    for seconds in (0, 5, 6):
        send(later(seconds=seconds))
    assert (guardians_state(), solapi.phones) == ("failed", [GUARDIAN, NURSE])
    assert len(delivery.unreached(Alert.objects.all())) == 1


def test_a_text_to_a_phone_that_is_off_does_not_keep_the_nurse_waiting(sos, solapi):
    solapi.outcomes[GUARDIAN] = ["3000"]
    for seconds in (0, 130, 131):
        send(later(seconds=seconds))
    assert (guardians_state(), solapi.phones) == ("accepted", [GUARDIAN, NURSE])


def test_an_outage_of_solapi_is_waited_out(sos, solapi):
    solapi.answer = Response(503)
    send()
    solapi.answer = None
    for seconds in (2, 6):
        send(later(seconds=seconds))
    assert (guardians_state(), solapi.phones) == ("sent", [GUARDIAN])


def test_someone_whom_one_channel_reached_is_not_unreached_because_another_hangs(sos, monkeypatch):
    monkeypatch.setattr(channels, "DEADLINE_S", 0.5)
    with Gateway() as hanging, Gateway() as working:
        hanging.hang()
        setup.add_channel(ADMIN, "hanging", hanging.channel)
        setup.add_channel(ADMIN, "working", working.channel)
        outbox = Outbox()
        eventually(lambda: outbox.turn() is not None and Message.objects.filter(error="timeout").exists())
        assert sorted(stored("messages")["state"]) == ["sent", "waiting"]
        assert delivery.unreached(Alert.objects.all()) == set()


def test_a_test_message_that_is_refused_says_so(tmp_path):
    with Gateway() as gateway:
        gateway.answer = Response(401)
        centre = Dolbom(tmp_path / "data")
        centre.python(
            f"from dolbom.service.alerts import setup; setup.add_channel(admin, 'room', 'json://127.0.0.1:{gateway.port}/')"
        )
        done = centre.run("channel", "test", code=1)
    assert "401" in done.stdout + done.stderr
