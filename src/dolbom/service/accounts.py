"""Staff accounts, their tokens for the API, and the links with which they choose a password."""

import re
import secrets
from datetime import timedelta
from typing import NamedTuple

from axes.utils import reset
from django.db.models import QuerySet

from dolbom.service import clock
from dolbom.service.access import ADMIN, NotFound, Viewer, active_carers, one
from dolbom.service.models import Resident, Role, Token, User
from dolbom.service.models.fields import digest
from dolbom.service.registry.staffing import link_nurses, unattended
from dolbom.service.writes import writing
from dolbom.tables import note, pick, refuse
from dolbom.words import phrase

LINK_LASTS, TOKEN_DAYS = timedelta(days=3), 365


class Issued(NamedTuple):
    """The `secret` is known only now."""

    token: Token
    secret: str


def _issue(use: str, user: User | None, lasts: timedelta, name: str = "") -> Issued:
    secret = secrets.token_urlsafe(32)
    facts = {"use": use, "user": user, "name": name, "expires": clock.now() + lasts}
    return Issued(Token.objects.create(digest=digest(secret), **facts), secret)


def valid(secret: str, use: str) -> Token | None:
    tokens = Token.objects.filter(digest=digest(secret), use=use, expires__gt=clock.now())
    return tokens.exclude(user__is_active=False).select_related("user").first()


def first_link() -> str | None:
    """The path at which the first account is made, while there is none."""
    if User.objects.exists():
        return None
    with writing():
        Token.objects.filter(user=None).delete()
        return f"/welcome/{_issue(Token.Use.LINK, None, LINK_LASTS).secret}"


def invite(viewer: Viewer, username: str) -> str:
    """The path at which the user chooses a new password and second factor. Earlier links stop working."""
    viewer.require(ADMIN)
    user = named(viewer, username)
    with writing():
        user.tokens.filter(use=Token.Use.LINK).delete()
        reset(username=user.username)
        viewer.log("invite", detail=user.username)
        return f"/welcome/{_issue(Token.Use.LINK, user, LINK_LASTS).secret}"


def users(viewer: Viewer) -> QuerySet[User]:
    viewer.require(ADMIN)
    return User.objects.order_by("id")


def named(viewer: Viewer, username: str) -> User:
    if username != viewer.name:
        viewer.require(ADMIN)
    if (user := User.objects.filter(username=username.lower()).first()) is None:
        raise NotFound(username)
    return user


def add(viewer: Viewer, username: str, role: str, *, name: str = "", phone: str = "", email: str = "") -> User:
    """An account with no password yet."""
    viewer.require(ADMIN)
    username = User.normalize_username(username.strip()).lower()
    if not re.fullmatch(r"\w[\w.@+-]{0,63}", username):
        refuse(phrase("bad.username"), "username")
    with writing():
        if User.objects.filter(username=username).exists():
            refuse(phrase("bad.taken", value=username), "username")
        user = User(username=username, role=role, name=name.strip(), phone=phone.strip(), email=email.strip())
        user.set_unusable_password()
        _save(viewer, user, "add_user")
    return user


def change(viewer: Viewer, username: str, **values: object) -> User:
    """Set `role`, `name`, `phone`, `email` or `is_active`. None leaves one as it is."""
    viewer.require(ADMIN)
    with writing():
        user = named(viewer, username)
        was_admin = user.is_active and user.role == ADMIN
        for name in ("role", "name", "phone", "email", "is_active"):
            if values.get(name) is not None:
                setattr(user, name, values[name])
        _save(viewer, user, "change_user")
        if was_admin and not User.objects.filter(role=ADMIN, is_active=True).exists():
            refuse(phrase("bad.last_admin"), username)
    if count := unattended().filter(carer=user, standing=Resident.Standing.ACTIVE).count():
        note(phrase("note.unattended", count=count))
    if not active_carers().filter(pk=user.pk).exists():
        turns = user.duties.filter(end__gt=clock.now()).count() + user.covering.filter(end__gte=clock.today()).count()
        if turns:
            note(phrase("note.turns_unfilled", count=turns))
    return user


def _save(viewer: Viewer, user: User, action: str) -> None:
    pick(dict.fromkeys(Role.values), user.role, "role")
    user.save()
    link_nurses()
    viewer.log(action, detail=f"{user.username}: {user.role}{'' if user.is_active else ', disabled'}")


def add_token(viewer: Viewer, username: str, name: str = "", days: int = TOKEN_DAYS) -> Issued:
    user = named(viewer, username)
    if not 1 <= days <= TOKEN_DAYS:
        refuse(phrase("bad.range", value=days, low=1, high=TOKEN_DAYS), "days")
    with writing():
        viewer.log("add_token", detail=user.username)
        return _issue(Token.Use.API, user, timedelta(days), name)


def tokens(viewer: Viewer) -> QuerySet[Token]:
    """Their own, or for an admin everyone's."""
    found = Token.objects.filter(use=Token.Use.API).select_related("user").order_by("id")
    return found if viewer.role == ADMIN else found.filter(user=viewer.user)


def revoke_token(viewer: Viewer, token: int) -> None:
    with writing():
        one(tokens(viewer), token).delete()
        viewer.log("revoke_token", detail=token)
