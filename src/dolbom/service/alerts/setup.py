"""An admin's channels, and the test message."""

import uuid
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from dolbom.kinds import Priority
from dolbom.service import clock
from dolbom.service.access import ADMIN, CARERS, Viewer, one
from dolbom.service.alerts import channels, outbox
from dolbom.service.alerts.states import news
from dolbom.service.models import Channel, Guardian, Message, Resident, User
from dolbom.service.writes import writing
from dolbom.tables import refuse
from dolbom.words import phrase

TEST_LASTS = timedelta(minutes=2)
TESTS_SHOWN = 5


def all_channels(viewer: Viewer) -> QuerySet[Channel]:
    viewer.require(ADMIN)
    return Channel.objects.order_by("id")


def add_channel(viewer: Viewer, name: str, url: str) -> Channel:
    viewer.require(ADMIN)
    name, url = name.strip(), url.strip()
    if not (url.isprintable() and channels.is_valid(url)):
        refuse(phrase("bad.channel"), "url")
    with writing():
        if not name or Channel.objects.filter(name=name).exists():
            refuse(phrase("bad.taken", value=name), "name")
        viewer.log("add_channel", detail=name)
        return Channel.objects.create(name=name, url=url)


def switch_channel(viewer: Viewer, channel: int, enabled: bool) -> Channel:
    viewer.require(ADMIN)
    found = one(Channel.objects.all(), channel)
    with writing():
        found.enabled = enabled
        found.save()
        viewer.log("change_channel", detail=f"{found.name}: {'on' if enabled else 'off'}")
    return found


def remove_channel(viewer: Viewer, channel: int) -> None:
    viewer.require(ADMIN)
    found = one(Channel.objects.all(), channel)
    with writing():
        found.delete()
        viewer.log("remove_channel", detail=found.name)


def send_test(viewer: Viewer, *, guardian: int | None = None, user: User | None = None) -> list[Message]:
    """To a guardian, to a user, or with neither to the shared channels, by every way that reaches them."""
    viewer.require(*(CARERS if guardian or (user and user == viewer.user) else (ADMIN,)))
    person = one(viewer.theirs(Guardian.objects.all()), guardian) if guardian else user
    if isinstance(person, Guardian) and person.person.standing == Resident.Standing.DIED:
        refuse(phrase("bad.bereaved"))
    now, letters = clock.now(), []
    for channel in Channel.objects.filter(enabled=True):
        if (address := channels.address(channel, person)) is not None:
            facts = {"key": f"test:{uuid.uuid4()}", "category": "test", "urgency": Priority.ROUTINE}
            facts |= {"created": now, "expires": now + TEST_LASTS}
            letters.append(channels.letter(channel, person, address, **facts))
    if not letters:
        refuse(phrase("bad.unreachable"))
    with writing():
        viewer.log("test_message", [person.person_id] if isinstance(person, Guardian) else [])
        transaction.on_commit(news.set)
        return Message.objects.bulk_create(letters)


def latest_tests(messages: QuerySet[Message]) -> dict[str, object]:
    """For a page that shows what became of the last few `tests`, and looks again while any is `pending`."""
    tests = list(messages.filter(alert=None, notice=None).select_related("channel").order_by("-id")[:TESTS_SHOWN])
    return {"tests": tests, "pending": is_test_pending(tests)}


def is_test_pending(messages: Iterable[Message]) -> bool:
    return any(it.is_test and it.due and it.expires > clock.now() for it in messages)


def send_test_now(viewer: Viewer, user: User | None) -> QuerySet[Message]:
    """As `send_test`, whether or not a server runs. The messages say what became of one attempt at each."""
    letters = send_test(viewer, user=user)
    outbox.send_now(letters)
    return viewer.messages().filter(pk__in=[it.pk for it in letters]).order_by("id")
