"""Alerts, the messages that they send, and the channels that those take."""

from datetime import date
from types import SimpleNamespace
from typing import Annotated, Literal

from ninja import Query, Router, Status
from pydantic import BeforeValidator, Field, model_validator

from dolbom.kinds import FINDING_KINDS
from dolbom.service import accounts, models, rounds
from dolbom.service.access import one
from dolbom.service.alerts import channels, setup, states
from dolbom.service.api.forms import (
    Given,
    Local,
    OfResident,
    Page,
    PagedSpan,
    Paging,
    Request,
    Shown,
    Text,
    Word,
    Worded,
    read_from,
)

router = Router(tags=["alerts"])
Id = Annotated[int, Field(ge=1, lt=2**63)]


class Alert(OfResident):
    name: str | None = read_from("person", "name")
    kind: str
    start: Local
    end: Local
    raised_at: Local
    score: float | None
    reason: Worded
    ongoing: bool | None = Field(description="Whether they are still outside, motionless or unheard.")
    cause: str | None
    withdrawn: bool = Field(description="Later data did not bear it out.")
    state: str
    verdict: str = Field(
        description="`real` or `false`; `past`, `away` or `test` if nobody was asked; `ended` if the device came back."
    )
    step: int
    due: Local | None = Field(description="When it goes to the next person.")


class Change(Shown):
    at: Local
    what: str
    by: str
    note: str


class Message(Shown):
    id: int
    alert: int | None = Field(validation_alias="alert_id", description="Null for a test, or a notice to staff.")
    step: int
    channel: str | None = read_from("channel", "name")
    recipient: str
    address: str
    created: Local
    state: str = Field(description="`accepted` means that the gateway has it, and has not yet reported its delivery.")
    attempts: int
    tried: Local | None
    error: str


class Position(Shown):
    time: Local
    lat: float
    lon: float
    accuracy_m: float | None


class GuardianToCall(Shown):
    name: str
    relation: str
    phone: str


class AlertHistory(Alert):
    standing: str | None = read_from("person", "standing")
    phone: str | None = read_from("person", "phone")
    guardians: list[GuardianToCall]
    away_until: date | None
    position: Position | None = Field(description="The one that came with an alarm, until it is resolved.")
    changes: Annotated[list[Change], BeforeValidator(lambda rows: list(rows.order_by("id")))]
    messages: Annotated[
        list[Message], BeforeValidator(lambda rows: list(rows.select_related("channel").order_by("id")))
    ]


class WhichAlerts(PagedSpan):
    state: models.Alert.State | None = None
    kind: Word | None = Field(None, json_schema_extra={"examples": list(FINDING_KINDS)})


class Note(Given):
    note: Text = ""


class Verdict(Note):
    verdict: Literal["real", "false"]


@router.get("/alerts", response=Page[Alert])
def list_alerts(request: Request, query: Query[WhichAlerts]) -> object:
    """The newest first. `since` and `until` bound `raised_at`."""
    wanted = query.model_dump(include={"person", "state", "kind"})
    wanted |= {"raised_at__gte": query.since, "raised_at__lte": query.until}
    rows = request.auth.alerts().filter(**{name: value for name, value in wanted.items() if value is not None})
    page = query.page(request, rows.select_related("person").defer("person__answers"), newest_first=True)
    request.auth.log("view", (it.person_id for it in page["items"]), "alerts")
    return page


def _with_history(request: Request, found: models.Alert) -> object:
    (row,) = rounds.rows(request.auth, [found])
    related = {"person": found.person, "changes": found.changes, "messages": found.messages}
    for_responders = {"guardians": row.guardians, "away_until": row.away_until, "position": row.position}
    return SimpleNamespace(**vars(found), **related, **for_responders)


@router.get("/alerts/{int:id}", response=AlertHistory)
def alert(request: Request, id: int) -> object:
    found = one(request.auth.alerts(), id)
    request.auth.log("view", [found.person_id], f"alert {found.pk}")
    return _with_history(request, found)


@router.post("/alerts/{int:id}/acknowledge", response=AlertHistory)
def acknowledge(request: Request, id: int, given: Note | None = None) -> object:
    """Escalation stops. If somebody already has acknowledged, nothing changes."""
    return _with_history(request, states.acknowledge(request.auth, id, given.note if given else ""))


@router.post("/alerts/{int:id}/resolve", response=AlertHistory)
def resolve(request: Request, id: int, given: Verdict) -> object:
    return _with_history(request, states.resolve(request.auth, id, given.verdict, given.note))


class WhichMessages(Paging):
    state: models.Message.State | None = None


class Recipient(Given):
    """A guardian or a user. With neither, the shared channels."""

    guardian: Id | None = None
    user: Word | None = None

    @model_validator(mode="after")
    def _one(self) -> "Recipient":
        if self.guardian and self.user is not None:
            raise ValueError("give a guardian or a user, not both")
        return self


@router.get("/messages", response=Page[Message])
def list_messages(request: Request, query: Query[WhichMessages]) -> object:
    rows = request.auth.messages().select_related("channel", "alert", "guardian")
    page = query.page(request, rows.filter(state=query.state) if query.state else rows, newest_first=True)
    about = filter(None, (it.alert or it.guardian for it in page["items"]))
    request.auth.log("view", (it.person_id for it in about), "messages")
    return page


@router.post("/messages/test", response={202: list[Message]})
def send_test_message(request: Request, given: Recipient) -> object:
    """By every channel that reaches them. `/api/messages` shows what became of each."""
    user = None if given.user is None else accounts.named(request.auth, given.user)
    return Status(202, setup.send_test(request.auth, guardian=given.guardian, user=user))


class Channel(Shown):
    """Its URL holds a password, and is never shown."""

    id: int
    name: str
    enabled: bool
    service: str
    needs: str | None = Field(description="`phone` or `email`; or null if it is shared, like a team's chat room.")


class NewChannel(Given):
    name: Word
    url: Text = Field(
        description="`solapi://KEY:SECRET@SENDER`, or one of Apprise's with `{phone}`, `{phone_international}` or "
        "`{email}` in it."
    )


class Switch(Given):
    enabled: bool


@router.get("/channels", response=Page[Channel])
def list_channels(request: Request, query: Query[Paging]) -> object:
    page = query.page(request, setup.all_channels(request.auth))
    return page | {"items": [channels.described(it) for it in page["items"]]}


@router.post("/channels", response={201: Channel})
def add_channel(request: Request, given: NewChannel) -> object:
    return Status(201, channels.described(setup.add_channel(request.auth, given.name, given.url)))


@router.patch("/channels/{int:id}", response=Channel)
def switch_channel(request: Request, id: int, given: Switch) -> object:
    return channels.described(setup.switch_channel(request.auth, id, given.enabled))


@router.delete("/channels/{int:id}", response={204: None})
def remove_channel(request: Request, id: int) -> None:
    setup.remove_channel(request.auth, id)
