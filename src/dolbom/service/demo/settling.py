"""Filling the demo's registry: the town as of last night, with staff, guardians and devices."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs

from dolbom.service import accounts, clock
from dolbom.service.access import ADMIN, ANALYST, NURSE, OFFICER, WORKER
from dolbom.service.models import Channel, User
from dolbom.service.night import jobs
from dolbom.service.registry import devices, importing, staffing
from dolbom.service.writes import writing
from dolbom.tables import collecting_notes

C = pl.col
PREFIX, AGREED = "demo-", "가상 동의서"
DEVICES = {"fixes": "phone", "events": "home", "motion": "band"}


class Scene(NamedTuple):
    """The `link` that signs in, the paths to which two devices post, and the zone that the `walker` will leave."""

    link: str
    walker: str
    zone: dict[str, Any]
    caller: str


def settle(town: Mapping[str, pl.DataFrame], last_day: date) -> Scene:
    """Whole days are added to every date, so that a night stays a night."""
    shift = clock.today() - timedelta(1) - last_day
    tables = {name: rows.with_columns((cs.date() | cs.datetime()) + shift) for name, rows in town.items()}
    people = tables["people"]
    wearers = {table: tables[table]["person"].unique(maintain_order=True).to_list() for table in DEVICES}
    watched = people.filter(C("person").is_in([it for some in wearers.values() for it in some]))
    tables["guardians"] = watched.select(
        "person",
        name=C("name").str.replace("주민", "보호자"),
        relation=pl.lit("자녀"),
        phone=C("phone").str.replace("^000-.", "000-9"),
    )
    with writing():
        admin = _staff(people["nurse"].unique().sort().to_list())
    with collecting_notes():
        importing.load(WORKER, {"people": tables.pop("people")})
        with writing():
            paths = {
                person: devices.add(WORKER, person, kind=kind, agreed=AGREED).path
                for table, kind in DEVICES.items()
                for person in wearers[table]
            }
        importing.load(WORKER, tables)
    jobs.ask("brief", admin)
    jobs.ask("forecast")
    # The first of each kind already has a story of their own.
    walker, caller = wearers["fixes"][-1], wearers["motion"][-1]
    zone = tables["zones"].row(by_predicate=C("person") == walker, named=True)
    return Scene(accounts.invite(WORKER, admin.username), paths[walker], zone, paths[caller])


def _staff(nurses: list[str]) -> User:
    """The first nurse is on duty. Returns the admin."""
    staff = [("admin", ADMIN, "가상관리자"), *((f"nurse{n}", NURSE, name) for n, name in enumerate(nurses, 1))]
    staff += [("officer", OFFICER, "가상 감염병담당자"), ("analyst", ANALYST, "가상 분석담당자")]
    made = [
        accounts.add(WORKER, PREFIX + username, role, name=name, phone=f"000-8000-{n:04}")
        for n, (username, role, name) in enumerate(staff)
    ]
    staffing.add_duty(WORKER, made[1].username, clock.now(), clock.now() + timedelta(7))
    return made[0]


def add_channel(address: str) -> None:
    """So that messages and their links are made. None is sent, and the channel leads only back to the demo."""
    with writing():
        Channel.objects.create(name="가상 문자", url=f"{address.replace('http', 'json', 1)}/{{phone}}")
