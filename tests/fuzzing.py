"""Schemathesis on the API, in this process. No worker runs here, so no message leaves and no job starts."""

import csv
import io
import sqlite3

import hypothesis
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance
from seeded import seed

from dolbom.service.registry.rights import RIGHTS
from dolbom.tables import TABLES

CHECKS = (not_a_server_error, content_type_conformance, response_schema_conformance)
LIKELY = st.sampled_from(["2025-03-04 15:30", "37.5", "127", "hall", "meals", "infected", "health", "", '{"key":'])
CELLS = LIKELY | st.text(max_size=12) | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.none()


def _csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _make_real(case, known, draw):
    """Put ids that exist where the case has made some up, so that it gets past the look-up."""
    label = case.operation.label
    for part in () if label == "POST /api/residents" else (case.path_parameters, case.query, case.body):
        for name in sorted(known.keys() & part.keys()) if isinstance(part, dict) else ():
            part[name] = known[name]
    if isinstance(case.query, dict):
        case.query.pop("after", None)
    if label in ("POST /api/tables/{table}", "POST /api/import/{table}"):
        table = case.path_parameters["table"] = draw(st.sampled_from([it for it in RIGHTS if RIGHTS[it].write]))
        cells = {it.name: st.just(known["person"]) if it.name == "person" else CELLS for it in TABLES[table].columns}
        needed = {it.name: cells.pop(it.name) for it in TABLES[table].columns if it.required}
        rows = draw(st.lists(st.fixed_dictionaries(needed, optional=cells), min_size=1, max_size=2))
        case.body = {"rows": rows} if "tables" in label else {"file": [_csv(rows)]}


def fuzz(channel, examples, seed_of=0):
    """Raise the first failure, or return the statuses that each operation gave. Each call meets the same centre."""
    theirs, rest = seed(channel)
    known = {"person": theirs["person"], "id": 1, "guardian": 1, "record": theirs["zone"], "colleague": "other"}
    known |= {"until": str(rest["today"]), "basis": "in writing"}
    known |= dict.fromkeys(("user", "username", "nurse"), "nurse")
    schema, statuses = schemathesis.openapi.from_wsgi("/api/openapi.json", WSGIHandler()), {}
    connection.connection.backup(seeded := sqlite3.connect(":memory:"))

    def one(operation):
        modes = [operation.as_strategy(generation_mode=it) for it in schemathesis.GenerationMode]

        @hypothesis.seed(seed_of)
        @hypothesis.settings(
            max_examples=examples,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(
            st.one_of(modes), st.sampled_from(["admin", "nurse", "admin", "officer", "analyst"]), st.data()
        )
        def attempt(case, who, data):
            if data.draw(st.integers(0, 2)) < 2:
                _make_real(case, known, data.draw)
            if isinstance(case.body, dict) and "url" in case.body:
                case.body["url"] = data.draw(st.sampled_from([channel, "no URL", "", 7]))
            connection.ensure_connection()
            seeded.backup(connection.connection)
            response = case.call(headers={"Authorization": f"Bearer {rest['secrets'][who]}"})
            case.validate_response(response, checks=CHECKS)
            statuses.setdefault(operation.label, []).append(response.status_code)

        attempt()

    for operation in schema.get_all_operations():
        one(operation.ok())
    return statuses
