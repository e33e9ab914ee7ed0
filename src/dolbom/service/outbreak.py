"""The outbreak as the analysis process holds it. It is assessed once for a day and disease, until the data changes."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import Any

import polars as pl

from dolbom import risk
from dolbom.report import risk_maps
from dolbom.report.risk import districts, types
from dolbom.risk import reasons
from dolbom.risk.assessment import Centre, read_centre
from dolbom.risk.state import choose_diseases, state_on
from dolbom.service import clock
from dolbom.service.night.briefing import centre_tables
from dolbom.service.registry import records
from dolbom.service.registry.revisions import revision
from dolbom.tables import collecting_notes, pick
from dolbom.words import phrase

C = pl.col
READ = ("places", "visits", "infections", "regions")
MOST_TYPES = 100
SCORED = C("disease").is_in(list(risk.DISEASES))  # null for a status that names none


@dataclass(frozen=True, eq=False)
class Outbreak:
    found: risk.Assessment

    @cached_property
    def people(self) -> pl.DataFrame:
        """Everyone's `status`, which is `contact` for a traced one too, `chance` of falling ill, and `reason`."""
        found = self.found
        status = pl.when(pl.Series(found.contacts.degree == 1)).then(pl.lit("contact"))
        return found.centre.people.select(
            "person",
            "name",
            "phone",
            C("age").floor().cast(pl.Int64),
            status=status.otherwise(found.state.status.cast(pl.String)),
            onset=reasons.as_dates(found.state.onset, found.on),
            chance=found.outlook.people,
            from_place=found.outlook.source >= 0,
            reason=reasons.of_people(found),
        )

    @cached_property
    def places(self) -> pl.DataFrame:
        return risk.facilities(self.found)

    @cached_property
    def contacts(self) -> pl.DataFrame:
        return risk.contacts(self.found)

    @cached_property
    def positions(self) -> pl.DataFrame:
        return risk_maps.positions(self.found.centre, self.places)

    @cached_property
    def districts(self) -> dict[str, Any]:
        return districts(self.found, self.positions, risk_maps.MOST_PIES)

    @cached_property
    def types(self) -> dict[str, Any]:
        return types(self.found, self.positions, risk_maps.MOST_PIES, MOST_TYPES)


@dataclass(eq=False)
class Stored:
    """The tables at one revision, and what has been worked out from them."""

    centre: Centre

    def __post_init__(self) -> None:
        self.outbreak = lru_cache(8)(self._assessed)

    def followed(self, on: date) -> list[risk.Disease]:
        with collecting_notes():
            return choose_diseases(self.centre.records.filter(SCORED), None, on, risk.DISEASES)

    @cached_property
    def unscored(self) -> pl.DataFrame:
        """The statuses of diseases for which we have no figures."""
        return self.centre.records.filter(~SCORED)

    def _assessed(self, on: date, disease: str) -> Outbreak:
        centre, chosen = self.centre, pick(risk.DISEASES, disease, "disease")
        with collecting_notes():
            state = state_on(centre.records, len(centre.people), on, chosen)
        return Outbreak(risk.Assessment(centre, on, chosen, state, risk.Settings()))


def of_person(person: str) -> list[dict[str, Any]]:
    """For each `disease` that is followed today, the person's `status`, `chance` of falling ill soon, and `reason`.

    Then their latest status of each disease that is not scored. The caller checks and logs the viewer.
    """
    now, on = stored(), clock.today()
    if now is None or person not in now.centre.people["person"]:
        return []
    scored = [
        {"disease": it.name}
        | now.outbreak(on, it.name).people.filter(person=person)["status", "chance", "reason"].row(0, named=True)
        for it in (now.followed(on) if len(now.unscored) < len(now.centre.records) else [])
    ]
    own = now.unscored.filter(row=now.centre.row_of("person", person)).sort("disease", "status_date", "status")
    latest = own.unique("disease", keep="last", maintain_order=True)["disease", "status"]
    return scored + [it | {"chance": None, "reason": phrase("resident.unscored")} for it in latest.to_dicts()]


def stored() -> Stored | None:
    """None while nobody is registered."""
    return _read(revision(("people", records.GPS_VISITS, *READ)))


@lru_cache(1)
def _read(revision: str) -> Stored | None:
    tables = centre_tables(READ)
    if "people" not in tables:
        return None
    places, visits = (tables[it] if it in tables else records.stored(it).clear() for it in ("places", "visits"))
    infections, regions = tables.get("infections"), tables.get("regions")
    with collecting_notes():  # they speak of files, and the import has given them
        return Stored(read_centre(tables["people"], places, visits, infections=infections, regions=regions))
