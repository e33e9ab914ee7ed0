"""Every route and method, and who may use it. `service/test_routes.py` walks them.

Each module here has the `ROUTES` of one area, so a new area is a new file, and a new page one line:

    Route("GET /residents/{person}", CARERS),
    Route("POST /alerts/{alert}/resolve", CARERS, form={"verdict": "real"}),

A name in braces, in the path or in the body, is an id from `seeded.seed`. All else follows from the line. Under
`/api/` callers bring a token, and elsewhere a session. A request that has one of the resident's ids must be refused to
another nurse. One that shows or changes the resident must be in the audit log.
"""

import pkgutil
from dataclasses import dataclass
from importlib import import_module

ADMIN = ("admin",)
CARERS = (*ADMIN, "nurse")
TRACERS = (*CARERS, "officer")
STUDY = (*CARERS, "analyst")
STAFF = (*TRACERS, "analyst")
PUBLIC = (*STAFF, "nobody")


@dataclass(frozen=True)
class Route:
    """`roles` may use it, and get a status under 400. A `form`'s value that is a name and a text is a file.

    Those of another role get a status in `refused`. `by_link` says that the path is itself a secret, which lets
    its holder see the resident. `unlogged` gives the reason why it need not be in the audit log.
    """

    line: str
    roles: tuple[str, ...]
    json: object = None
    form: dict | None = None
    refused: tuple[int, ...] = (403,)
    by_link: bool = False
    unlogged: str = ""


def every_route():
    return [it for area in pkgutil.iter_modules(__path__) for it in import_module(f"routes.{area.name}").ROUTES]
