"""Signing in, import and export, welfare, and the admin's pages."""

from routes import ADMIN, CARERS, PUBLIC, STAFF, TRACERS, Route

NOTHING = "an empty form changes nothing"
ADMIN_PAGES = ("", "/users/{user}", "/roster", "/channels", "/devices", "/health")
ROUTES = [
    Route("GET /", STAFF),
    Route("GET /sign-in", PUBLIC),
    Route("GET /sign-in/news", PUBLIC),
    Route("POST /sign-in", PUBLIC, form={}, unlogged=NOTHING),
    Route("POST /sign-out", PUBLIC, form={}, unlogged="it only ends a session"),
    Route("GET /welcome/{welcome_link}", PUBLIC),
    Route("POST /welcome/{welcome_link}", PUBLIC, form={}, unlogged=NOTHING),
    Route("GET /account", STAFF),
    Route("POST /account", STAFF, form={}, unlogged=NOTHING),
    Route("GET /jobs/{job}", STAFF),
    Route("GET /import", TRACERS),
    Route("POST /import", TRACERS, form={"files": ("people.csv", "person\np3")}),
    Route("GET /import/template/people", TRACERS),
    Route("GET /import/{upload}", ADMIN, refused=(403, 404)),
    Route("POST /import/{upload}", ADMIN, form={}, refused=(403, 404), unlogged=NOTHING),
    Route("GET /export?table=people", ("admin", "officer", "analyst")),
    Route("GET /welfare", CARERS),
    Route("POST /welfare/answer", CARERS, form={"person": "{person}", "programme": "meals", "do": "declined"}),
    Route("GET /welfare/search", CARERS),
    Route("GET /welfare/survey", CARERS),
    Route("POST /welfare/survey", CARERS, form={}, unlogged="a visitor's answers are not stored"),
    Route("GET /welfare/survey/{person}", CARERS),
    Route("POST /welfare/survey/{person}", CARERS, form={}, unlogged=NOTHING),
    Route("GET /welfare/of/{person}", CARERS),
    Route("GET /welfare/sheet/{person}", CARERS),
    *(Route(f"GET /admin{it}", ADMIN) for it in ADMIN_PAGES),
    Route("GET /admin/audit", ADMIN, unlogged="the look is logged, but not again each id that the log has"),
    Route("POST /admin", ADMIN, form={"username": "new", "role": "nurse"}),
    Route("POST /admin/users/{user}", ADMIN, form={"do": "invite"}),
    Route("POST /admin/roster", ADMIN, form={"remove_duty": "{duty}"}),
    Route("POST /admin/channels", ADMIN, form={"disable": "{channel}"}),
    Route("POST /admin/health", ADMIN, form={"do": "confirm_clock"}),
    Route("POST /admin/devices", ADMIN, form={"revoke": "{device}"}),
]
