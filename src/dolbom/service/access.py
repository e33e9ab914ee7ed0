"""Who may see and do what, and the record that they did.

Every function that acts for someone takes their `Viewer`, checks it and logs. So the commands, the API and the pages
cannot disagree.
"""

import getpass
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, Q, QuerySet
from django.http import Http404

from dolbom.service import clock
from dolbom.service.models import Alert, Audit, Cover, Duty, Message, Record, Resident, Role, User
from dolbom.service.writes import shared_commit
from dolbom.tables import InputError, Problem
from dolbom.words import phrase

M = TypeVar("M", bound=Model)
ADMIN, NURSE, OFFICER, ANALYST = Role.ADMIN, Role.NURSE, Role.OFFICER, Role.ANALYST
CARERS = (ADMIN, NURSE)


class NotFound(InputError, Http404):
    """It does not exist, or is not the viewer's to see. Which of the two is not theirs to know either."""

    def __init__(self, what: object = "") -> None:
        super().__init__([Problem(phrase("bad.not_found"), str(what))])


def one(rows: QuerySet[M], key: object) -> M:
    if (found := rows.filter(pk=key).first()) is None:
        raise NotFound(key)
    return found


def active_carers() -> QuerySet[User]:
    """The nurses and admins whose accounts are not disabled."""
    return User.objects.filter(role__in=CARERS, is_active=True)


@dataclass(frozen=True)
class Viewer:
    name: str
    role: str
    address: str
    user: User | None = None

    @classmethod
    def of(cls, user: User, address: str) -> "Viewer":
        return cls(user.username, user.role, address, user)

    @classmethod
    def operator(cls) -> "Viewer":
        """Whoever can run a command on the data folder can read all of it."""
        try:
            account = getpass.getuser()
        except (ImportError, KeyError, OSError):  # a container's user may have no name
            account = ""
        return cls(f"@{account}", ADMIN, "terminal")

    @property
    def label(self) -> str:
        return str(self.user or self.name)

    def require(self, *roles: Role) -> None:
        if self.role not in roles:
            raise PermissionDenied

    def residents(self) -> QuerySet[Resident]:
        """Those in the viewer's care."""
        self.require(*CARERS)
        if self.role == ADMIN:
            return Resident.objects.all()
        today = clock.today()
        covered = Cover.objects.filter(colleague=self.user, start__lte=today, end__gte=today).values("nurse")
        return Resident.objects.filter(Q(carer=self.user) | Q(carer__in=covered))

    def is_on_duty(self) -> bool:
        now = clock.now()
        return Duty.objects.filter(user=self.user, start__lte=now, end__gt=now).exists()

    def resident(self, person: str) -> Resident:
        return one(self.residents(), person)

    def named(self) -> QuerySet[Resident]:
        """Those whose name and phone they may see. For an officer, whoever can be a case or a contact."""
        if self.role != OFFICER:
            return self.residents()
        traced = Record.objects.filter(table__in=("infections", "visits", "gps_visits")).values("person")
        return Resident.objects.filter(Q(status__isnull=False) | Q(pk__in=traced))

    def theirs(self, rows: QuerySet[M], path: str = "person") -> QuerySet[M]:
        """The rows about residents in their care."""
        return rows if self.role == ADMIN else rows.filter(**{f"{path}__in": self.residents()})

    def alerts(self) -> QuerySet[Alert]:
        """Their residents' alerts, and any that is unresolved and has been sent to them, as on duty."""
        self.require(*CARERS)
        if self.role == ADMIN:
            return Alert.objects.all()
        sent = Alert.objects.filter(state__in=(Alert.State.OPEN, Alert.State.ACKNOWLEDGED), called=self.user)
        return Alert.objects.filter(Q(person__in=self.residents()) | Q(pk__in=sent.values("pk")))

    def messages(self) -> QuerySet[Message]:
        """Those of their alerts, notices and tests to themselves, and tests to their residents' guardians."""
        if self.role == ADMIN:
            return Message.objects.all()
        tests = Q(alert=None) & (Q(user=self.user) | Q(guardian__person__in=self.residents()))
        return Message.objects.filter(Q(alert__in=self.alerts()) | tests)

    def log(self, action: str, people: Iterable[str | None] = (), detail: object = "") -> None:
        """Inside a transaction, the entry stands or falls with it."""
        ids = "".join(f"\n{person}" for person in dict.fromkeys(people) if person)
        entry = {"who": self.name, "address": self.address, "action": action, "detail": str(detail)}

        def write() -> None:
            Audit.objects.create(**entry, people=ids and f"{ids}\n")

        shared_commit(write)


WORKER = Viewer("@dolbom", ADMIN, "worker")
