"""The table in `tests/routes`, walked with every role, as another nurse, and with no log-in."""

import html
import io
import json
import re
import sqlite3
import zipfile
from contextlib import suppress
from urllib.parse import quote, unquote

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.http import HttpResponse
from django.test import Client, override_settings
from django.urls import Resolver404, URLResolver, get_resolver, path, resolve
from django.utils import timezone
from routes import CARERS, Route, every_route
from seeded import CARE, IDENTITY, PASSWORD, PERSON, USERS, seed, upload
from servers import Receiver

from dolbom.service import health, web
from dolbom.service.models import Audit, Pulse, Resident, User
from dolbom.service.registry.rights import RIGHTS

ROUTES = every_route()
METHODS = {"GET", "POST", "PUT", "PATCH", "DELETE"}
BRACES = re.compile(r"\{(\w+)\}")


class Walker:
    """Each request meets the centre as it was seeded."""

    def __init__(self, receiver):
        self.receiver, self.copy = receiver, None

    def reset(self):
        if self.copy is None:
            self.theirs, rest = seed(self.receiver.channel)
            self.ids, self.copy = self.theirs | rest, sqlite3.connect(":memory:")
            Pulse.objects.bulk_create(Pulse(name, timezone.now()) for name in health.WORKER)
            connection.connection.backup(self.copy)
            self.seeded = contents()
        else:
            self.copy.backup(connection.connection)
        Pulse.objects.update(at=timezone.now())
        self.ids["upload"] = upload()

    def filled(self, value, escape=str):
        if isinstance(value, dict):
            return {name: self.filled(it) for name, it in value.items()}
        if isinstance(value, list):
            return [self.filled(it) for it in value]
        if isinstance(value, tuple):
            return SimpleUploadedFile(value[0], self.filled(value[1]).encode())
        return BRACES.sub(lambda it: escape(str(self.ids[it[1]])), value) if isinstance(value, str) else value

    def target(self, route):
        return self.filled(route.line.split()[1], quote)

    def call(self, route, who, method=None):
        method, target, client = method or route.line.split()[0], self.target(route), Client(HTTP_HOST="localhost")
        if who != "nobody" and target.startswith("/api/"):
            client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {self.ids['secrets'][who]}"
        elif who != "nobody":
            client.force_login(User.objects.get(username=who), "django.contrib.auth.backends.ModelBackend")
        self.logged = Audit.objects.latest("pk").pk
        if route.form is not None and method == "POST":
            return client.post(target, self.filled(route.form))
        body = "" if route.json is None else json.dumps(self.filled(route.json))
        return client.generic(method, target, body, "application/json")

    def faults(self, route):
        for who in (*USERS, "nobody"):
            self.reset()
            yield from (f"{who}: {fault}" for fault in self.faults_for(route, who))

    def faults_for(self, route, who):
        named = set(BRACES.findall(f"{route.line} {route.json} {route.form}"))
        about_them, has_role = bool(named & set(self.theirs)), USERS.get(who, who) in route.roles
        allowed = has_role and not (who == "other" and about_them)
        response = self.call(route, who)
        status, text = response.status_code, text_of(response)
        to_sign_in = response.get("Location", "").startswith("/sign-in?")

        if allowed:
            right = status < 400 and not to_sign_in
        elif who == "nobody":
            right = status == 401 if " /api/" in route.line else to_sign_in
        else:
            right = status in (400, 403, 404) if has_role else status in route.refused
        if not right:
            yield f"should be {'allowed' if allowed else 'refused'}, and got {status} {text[:300]}"
        if not allowed and contents() != self.seeded:
            yield "a refused request changed something"

        shown = {it for it in (*IDENTITY, *CARE, PERSON) if it in text} - ({PERSON} if "person" in named else set())
        entitled = {"admin": shown, "nurse": shown, "officer": shown - set(CARE)}.get(who, set()) if allowed else set()
        if leaked := set() if route.by_link else shown - entitled:
            yield f"leaks {sorted(leaked)}"
        if any(it in text for it in (PASSWORD, *self.ids["secrets"].values())):
            yield "shows a secret"

        entries = Audit.objects.filter(pk__gt=self.logged, **{} if route.by_link else {"who": who})
        if allowed and not route.unlogged:
            if (shown or about_them) and not entries.filter(people__contains=f"\n{PERSON}\n").exists():
                yield "the audit log does not name the resident"
            if not route.line.startswith("GET") and not entries.exists():
                yield "the change is not in the audit log"


def contents():
    """All that is stored, but for what looking or signing in leaves behind."""
    models = [it for it in apps.get_app_config("service").get_models() if it not in (Audit, Pulse)]
    return [list(it.objects.values_list(*(f.name for f in it._meta.fields if f.name != "last_login"))) for it in models]


def text_of(response):
    """Whatever can be read in the headers and the body, however it is packed or escaped."""
    body = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(body)):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            body = b"".join(map(archive.read, archive.namelist()))
    text = unquote(html.unescape(f"{body.decode(errors='replace')} {list(response.headers.values())}"))
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda it: chr(int(it[1], 16)), text)


def patterns(resolver, prefix=""):
    for it in resolver.url_patterns:
        at = prefix + str(it.pattern).removeprefix("^" if prefix else "")
        yield from patterns(it, at) if isinstance(it, URLResolver) else [at]


def by_pattern(walker):
    found = {}
    for route in ROUTES:
        with suppress(Resolver404):  # devices are answered by middleware
            found.setdefault(resolve(unquote(walker.target(route).partition("?")[0])).route, []).append(route)
    return found


@pytest.fixture(scope="module")
def walker():
    with Receiver() as receiver:
        yield Walker(receiver)


@pytest.mark.parametrize("route", ROUTES, ids=lambda it: it.line)
def test_each_caller_gets_what_their_role_allows_and_no_more(walker, route):
    assert list(walker.faults(route)) == []


def test_the_table_knows_every_route(walker):
    walker.reset()
    assert set(patterns(get_resolver())) - set(by_pattern(walker)) == set(), "add them to tests/routes"


def test_no_route_takes_a_method_that_the_table_does_not_know(walker):
    walker.reset()
    taken = [
        f"{method} /{pattern}"
        for pattern, routes in by_pattern(walker).items()
        for method in METHODS - {it.line.split()[0] for it in routes}
        if walker.call(routes[0], (*routes[0].roles, "admin")[0], method).status_code != 405
    ]
    assert taken == [], "add them to tests/routes, or refuse them with require_http_methods"


def test_the_table_knows_every_table():
    assert {f"GET /api/tables/{name}" for name in RIGHTS} <= {it.line for it in ROUTES}


def careful(request, viewer, person):
    viewer.log("view", [(resident := viewer.resident(person)).pk])
    return HttpResponse(resident.name)


def careless(request, viewer, person):
    return HttpResponse(Resident.objects.get(pk=person).name)


class Pages:
    urlpatterns = tuple(path(f"{it.__name__}/<path:person>", web.page(*CARERS)(it)) for it in (careful, careless))


@override_settings(ROOT_URLCONF=Pages)
def test_the_walk_passes_a_careful_page_and_fails_a_careless_one(walker):
    assert list(walker.faults(Route("GET /careful/{person}", CARERS))) == []
    faults = list(walker.faults(Route("GET /careless/{person}", CARERS)))
    assert {"nurse: the audit log does not name the resident", "other: leaks ['시험대상자']"} <= set(faults)
