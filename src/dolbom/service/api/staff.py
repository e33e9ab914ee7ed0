"""Accounts, tokens, cover, the duty roster, the audit log and the server's health."""

from datetime import date
from typing import Annotated

from ninja import Query, Router, Status
from pydantic import BeforeValidator, Field

from dolbom.service import accounts, health, models
from dolbom.service.api.forms import (
    Day,
    Given,
    Local,
    Moment,
    Page,
    PagedSpan,
    Paging,
    Request,
    Shown,
    Until,
    Word,
)
from dolbom.service.config import config
from dolbom.service.registry import exporting, staffing
from dolbom.service.registry.rights import readable
from dolbom.tables import collecting_notes

router = Router(tags=["staff"])
Username = Annotated[str, BeforeValidator(lambda user: user.username)]


class User(Shown):
    username: str
    role: str
    name: str
    phone: str
    email: str
    is_active: bool
    last_login: Local | None


class NewUser(Given):
    username: Word
    role: models.Role
    name: Word = ""
    phone: Word = ""
    email: Word = ""


class UserChange(Given):
    role: models.Role | None = None
    name: Word | None = None
    phone: Word | None = None
    email: Word | None = None
    is_active: bool | None = Field(None, description="False ends their sessions, and their tokens stop working.")


class Invitation(Shown):
    path: str = Field(description="On this server. It works once, and is shown only now.")


@router.get("/me", response=User)
def me(request: Request) -> object:
    return request.auth.user


@router.get("/users", response=Page[User])
def list_users(request: Request, query: Query[Paging]) -> object:
    return query.page(request, accounts.users(request.auth))


@router.post("/users", response={201: User})
def add_user(request: Request, given: NewUser) -> object:
    """They have no password until they follow an invitation."""
    return Status(201, accounts.add(request.auth, **given.model_dump(mode="json")))


@router.patch("/users/{username}", response=User)
def change_user(request: Request, username: Word, given: UserChange) -> object:
    with collecting_notes():
        return accounts.change(request.auth, username, **given.model_dump(mode="json"))


@router.post("/users/{username}/invite", response={201: Invitation})
def invite_user(request: Request, username: Word) -> object:
    """A link with which they choose a new password. Earlier links stop working."""
    return Status(201, {"path": accounts.invite(request.auth, username)})


class Token(Shown):
    id: int
    user: Username
    name: str
    created: Local
    expires: Local


class Issued(Shown):
    token: Token
    secret: str = Field(description="It is shown only now.")


class NewToken(Given):
    user: Word | None = Field(None, description="By default yourself. Only an admin may name another.")
    name: Word = ""
    days: int = Field(accounts.TOKEN_DAYS, ge=1, le=accounts.TOKEN_DAYS)


@router.get("/tokens", response=Page[Token])
def list_tokens(request: Request, query: Query[Paging]) -> object:
    """Your own, or for an admin everyone's."""
    return query.page(request, accounts.tokens(request.auth))


@router.post("/tokens", response={201: Issued})
def add_token(request: Request, given: NewToken) -> object:
    issued = accounts.add_token(request.auth, given.user or request.auth.name, given.name, given.days)
    return Status(201, issued._asdict())


@router.delete("/tokens/{int:id}", response={204: None})
def revoke_token(request: Request, id: int) -> None:
    accounts.revoke_token(request.auth, id)


class Cover(Shown):
    id: int
    nurse: Username
    colleague: Username
    start: date
    end: date


class NewCover(Given):
    """`colleague` looks after the residents of `nurse` from the day `start` to the day `end`."""

    nurse: Word
    colleague: Word
    start: Day
    end: Day


@router.get("/cover", response=Page[Cover])
def list_cover(request: Request, query: Query[Paging]) -> object:
    """What has not ended."""
    return query.page(request, staffing.covers(request.auth))


@router.post("/cover", response={201: Cover})
def add_cover(request: Request, given: NewCover) -> object:
    return Status(201, staffing.add_cover(request.auth, **given.model_dump()))


@router.delete("/cover/{int:id}", response={204: None})
def remove_cover(request: Request, id: int) -> None:
    staffing.remove(request.auth, models.Cover, id)


class Duty(Shown):
    id: int
    user: Username
    start: Local
    end: Local


class NewDuty(Given):
    user: Word
    start: Moment
    end: Until


@router.get("/duty", response=Page[Duty])
def list_duty(request: Request, query: Query[Paging]) -> object:
    """The shifts that have not ended."""
    return query.page(request, staffing.duties(request.auth))


@router.post("/duty", response={201: Duty})
def add_duty(request: Request, given: NewDuty) -> object:
    return Status(201, staffing.add_duty(request.auth, given.user, given.start, given.end))


@router.delete("/duty/{int:id}", response={204: None})
def remove_duty(request: Request, id: int) -> None:
    staffing.remove(request.auth, models.Duty, id)


class AuditEntry(Shown):
    id: int
    at: Local
    who: str
    address: str
    action: str
    detail: str
    people: Annotated[list[str], BeforeValidator(lambda ids: ids.split("\n")[1:-1])]


@router.get("/audit", response=Page[AuditEntry])
def audit_log(request: Request, query: Query[PagedSpan], who: Word | None = None) -> object:
    """The newest first. `person` may be someone who has been erased."""
    name, entries = readable(request.auth, "audit"), exporting.audit_entries(query.person, query.since, query.until)
    page = query.page(request, entries.filter(who=who) if who else entries, newest_first=True)
    request.auth.log("view", [query.person], name)
    return page


class Health(Shown):
    working: bool = Field(description="Whether alerts are being found and sent.")
    stale: list[str] = Field(description="The parts whose last sign of life is too old.")
    backlog_s: float = Field(description="How long the oldest rows have waited to be judged.")
    connected: bool = Field(description="False on a closed network.")


@router.get("/health", response=Health)
def server_health(request: Request) -> object:
    now, waited = health.now(), health.backlog().total_seconds()
    return Health(working=now.working, stale=now.stale, backlog_s=waited, connected=config().connected)
