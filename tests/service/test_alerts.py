import re
from datetime import timedelta

import pytest
from centre import ADMIN, later, load, resident, send, staff, stored
from django.utils import timezone
from rows import refusal
from servers import Mailbox

from dolbom.service import accounts
from dolbom.service.access import NotFound
from dolbom.service.alerts import channels, links, setup, states
from dolbom.service.config import config
from dolbom.service.models import Alert, Message
from dolbom.service.registry import residents, staffing
from dolbom.service.writes import writing

GUARDIAN, NURSE, DUTY, COVER = (f"0100000000{n}" for n in range(4))


@pytest.fixture(autouse=True)
def centre(empty_database, receiver):
    resident()
    people = {"nurse": staff("nurse", phone=NURSE), "duty": staff("duty", phone=DUTY)}
    load("people", "person name nurse\np1 가나다 nurse")
    load("guardians", "person phone\np1 010-0000-0000")
    staffing.add_duty(ADMIN, "duty", later(days=-1), later(days=9))
    setup.add_channel(ADMIN, "texts", receiver.channel)
    return people


def raised(kind="sos", now=None, ago=timedelta(0)):
    now = now or timezone.now()
    times = dict.fromkeys(("start", "end", "raised_at"), now - ago)
    alert = Alert(person_id="p1", kind=kind, score=1, reason="at 37.51, 127.02", **times)
    with writing():
        states.admit(alert, now)
    return alert


def tomorrow(hour):
    return timezone.localtime(later(days=1)).replace(hour=hour, minute=0)


def test_it_goes_from_guardian_to_nurse_to_duty_and_on_until_someone_answers(receiver, centre):
    alert = raised()
    for minutes, expected in ((0, [GUARDIAN]), (9, []), (11, [NURSE]), (22, [DUTY]), (33, [NURSE, DUTY])):
        send(later(minutes=minutes))
        assert sorted(receiver.phones) == expected
        receiver.got.clear()
    states.acknowledge(centre["duty"], alert.pk)
    send(later(minutes=44))
    assert receiver.got == []
    assert [it.what for it in alert.changes.order_by("id")] == ["open", *["escalated"] * 4, "acknowledged"]


def test_with_no_guardian_the_nurse_and_their_cover_are_told_at_once(receiver):
    load("guardians", stored("guardians").clear(), replace=True)
    staff("cover", phone=COVER)
    staffing.add_cover(ADMIN, "nurse", "cover", timezone.localdate(), timezone.localdate() + timedelta(1))
    raised()
    send()
    assert sorted(receiver.phones) == [NURSE, COVER]


def test_whoever_is_on_duty_sees_an_alert_only_once_it_reaches_them(centre):
    alert = raised()
    with pytest.raises(NotFound):
        states.acknowledge(centre["duty"], alert.pk)


@pytest.mark.parametrize(
    ("kind", "at_night"),
    [
        *((it, True) for it in ("sos", "fall", "inactivity", "wandering", "left_zone")),
        ("insomnia", False),
        ("device_silent", False),
    ],
)
def test_only_urgent_kinds_go_at_night(receiver, kind, at_night):
    raised(kind, tomorrow(2))
    send(tomorrow(2))
    assert bool(receiver.got) == at_night
    send(tomorrow(8))
    assert receiver.phones[0] == GUARDIAN


def test_a_step_that_fails_goes_on_to_the_next_and_stops_no_other_alert(receiver, monkeypatch):
    other = resident("p2")
    load("guardians", f"person phone\np2 {COVER}")
    letter = channels.letter
    monkeypatch.setattr(channels, "letter", lambda *it, **facts: 1 / 0 if GUARDIAN in it else letter(*it, **facts))
    raised()
    other("alarm=sos")
    send()
    assert receiver.phones == [COVER]
    send(later(minutes=1))
    assert receiver.phones == [COVER, NURSE]


def test_a_mail_reaches_each_guardian_at_their_own_address():
    load("guardians", "person email\np1 first+care@example.org\np1 second@example.org")
    with Mailbox() as mailbox:
        setup.add_channel(ADMIN, "mail", mailbox.channel)
        raised()
        send()
    assert sorted(to for to, _ in mailbox.got) == [["first+care@example.org"], ["second@example.org"]]
    assert all("가*다" in mail.get_body(("plain", "html")).get_content() for _, mail in mailbox.got)


def test_history_alerts_nobody(receiver):
    assert raised("fall", ago=timedelta(days=30)).verdict == "past"
    send()
    assert receiver.got == []


def test_while_away_only_an_sos_or_a_fall_is_an_alert():
    residents.away_until(ADMIN, "p1", timezone.localdate() + timedelta(1))
    assert [raised(kind).state for kind in ("left_zone", "fall", "sos")] == ["resolved", "open", "open"]
    residents.away_until(ADMIN, "p1", None)
    assert raised("left_zone").state == "open"


def test_a_message_has_a_link_and_no_diagnosis_position_or_whole_name(receiver, setting):
    setting(url="https://care.example.org")
    alert = raised("wandering")
    send()
    text = receiver.got[0][2]["message"]
    assert "가*다" in text
    assert not re.search(r"배회|37\.5|가나다", text)
    token = text.rpartition("https://care.example.org/a/")[2]
    assert links.opened(token).alert == alert
    assert Alert.objects.get().state == "open"
    with pytest.raises(NotFound):
        links.opened(token + "x")
    Message.objects.update(created=later(hours=-25))
    with pytest.raises(NotFound):
        links.opened(token)


def test_a_link_does_not_open_another_message_that_got_its_id_after_a_restore(receiver):
    raised()
    send()
    token = links.path(Message.objects.get()).removeprefix("/a/")
    assert links.opened(token)
    Message.objects.update(key="of another alert")
    with pytest.raises(NotFound):
        links.opened(token)


def test_a_failure_is_tried_again_shows_and_does_not_hold_up_the_nurse(receiver):
    receiver.answer = lambda: (500 if receiver.phones[-1] == GUARDIAN else 200, {})
    raised()
    for seconds in (0, 2, 6):
        send(later(seconds=seconds))
    assert receiver.phones == [GUARDIAN] * 3 + [NURSE]
    assert stored("messages")["state", "error"].rows() == [("waiting", "http 500"), ("sent", "")]


def test_an_optional_target_that_fails_is_not_taken_for_sent(receiver):
    setup.switch_channel(ADMIN, setup.Channel.objects.get().pk, False)
    setup.add_channel(ADMIN, "optional", f"{receiver.channel}?optional=yes")
    receiver.answer = lambda: (500, {})
    raised()
    send()
    assert Message.objects.get().state == "waiting"


def test_a_stale_message_expires(receiver):
    receiver.answer = lambda: (500, {})
    raised()
    send()
    send(later(hours=7))
    assert Message.objects.get(address=GUARDIAN).state == "expired"
    assert receiver.phones.count(GUARDIAN) == 1


def test_a_recipient_is_capped_but_never_for_an_sos_or_a_fall(receiver, setting):
    setting(cap_per_hour=2)
    for kind in ["wandering"] * 4 + ["sos", "fall"] * 2:
        raised(kind)
    send()
    assert receiver.phones == [GUARDIAN] * 6


def test_the_test_message_goes_the_same_way(receiver, centre):
    setup.send_test(centre["nurse"], user=centre["nurse"].user)
    send()
    assert receiver.phones == [NURSE]


def test_the_demo_sends_nothing(receiver, setting):
    setting(demo=True)
    raised()
    send()
    assert receiver.got == []


def test_a_link_ends_with_its_holders_role():
    load("guardians", stored("guardians").clear(), replace=True)
    raised()
    send()
    token = links.path(Message.objects.get()).removeprefix("/a/")
    assert links.opened(token)
    accounts.change(ADMIN, "nurse", role="analyst")
    with pytest.raises(NotFound):
        links.opened(token)


def test_erasure_takes_a_guardians_test_message_too():
    setup.send_test(ADMIN, guardian=stored("guardians", ids=True)["record"][0])
    residents.erase(ADMIN, "p1")
    assert stored("messages").is_empty()


def test_hours_that_leave_no_daytime_are_refused(setting):
    setting(morning_hour=20)
    assert "DOLBOM_EVENING_HOUR" in refusal(config)
