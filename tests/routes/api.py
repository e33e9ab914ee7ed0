from routes import ADMIN, CARERS, PUBLIC, STAFF, STUDY, TRACERS, Route

THEM = {"person": "{person}"}
DAYS = {"start": "{today}", "end": "{today}"}
READERS = {
    STAFF: "people infections regions cases flows programmes questions",
    TRACERS: "places visits",
    STUDY: "enrolments falls events heartbeats motion findings alerts",
    CARERS: "consents guardians zones edits sensors false_alerts fixes messages contacts snoozes devices",
}
AUDIT = "the log names residents by id, and reading it is logged without them"

ROUTES = [
    Route("GET /api/", PUBLIC),
    Route("GET /api/openapi.json", PUBLIC),
    # Residents
    Route("GET /api/residents", CARERS),
    Route("POST /api/residents", CARERS, json={"person": "p3"}),
    Route("GET /api/residents/{person}", CARERS),
    Route("PATCH /api/residents/{person}", CARERS, json={"age": 82}),
    Route("DELETE /api/residents/{person}", ADMIN),
    Route("PUT /api/standing/{person}", CARERS, json={"standing": "moved"}),
    Route("PUT /api/visit-interval/{person}", CARERS, json={"days": 30}),
    Route("PUT /api/away/{person}", CARERS, json={"until": "{today}"}),
    Route("GET /api/dossiers/{person}", CARERS),
    # Care
    *(Route(f"GET /api/{it}", CARERS) for it in ("guardians", "zones", "consents", "devices", "contacts", "snoozes")),
    *(Route(f"GET /api/{it}?person={{person}}", CARERS) for it in ("guardians", "zones")),
    Route("POST /api/guardians", CARERS, json=THEM | {"phone": "010-5550-4444"}),
    Route("DELETE /api/guardians/{guardian}", CARERS),
    Route("POST /api/zones", CARERS, json=THEM | {"lat": 37.5, "lon": 127, "radius_m": 100}),
    Route("DELETE /api/zones/{zone}", CARERS),
    Route("POST /api/consents", CARERS, json=THEM | {"kind": "both", "state": "withdrawn"}),
    Route("POST /api/devices", CARERS, json=THEM),
    Route("DELETE /api/devices/{device}", CARERS),
    Route("POST /api/devices/{device}/test", CARERS),
    Route("GET /api/devices/{device}/sensors", CARERS),
    Route("PATCH /api/sensors/{sensor}", CARERS, json={"marked_sos": True}),
    Route("POST /api/contacts", CARERS, json=THEM | {"kind": "visit"}),
    Route("POST /api/snoozes", CARERS, json=THEM | {"kind": "visit_due", "until": "{today}"}),
    Route("POST /api/declines", CARERS, json=THEM | {"programme": "meals"}),
    Route("DELETE /api/snoozes/{snooze}", CARERS),
    # Tables
    Route("GET /api/tables", STAFF),
    *(
        Route(f"GET /api/{way}/{table}", roles)
        for roles, tables in READERS.items()
        for table in tables.split()
        for way in ("tables", "export")
    ),
    *(Route(f"GET /api/{way}/audit", ADMIN, unlogged=AUDIT) for way in ("tables", "export")),
    *(Route(f"GET /api/{way}/events?person={{person}}", CARERS) for way in ("tables", "export")),
    *(Route(f"GET /api/{way}/people?person={{person}}", TRACERS) for way in ("tables", "export")),
    Route("POST /api/tables/people", TRACERS, json={"rows": [THEM | {"status": "infected", "status_date": "{today}"}]}),
    Route("POST /api/tables/events", CARERS, json={"rows": [THEM | {"time": "{now}", "sensor": "bed"}]}),
    Route("POST /api/tables/programmes", ADMIN, json={"rows": [{"programme": "baths"}]}),
    Route("DELETE /api/tables/visits/{visit}", TRACERS),
    Route("POST /api/import/zones", CARERS, form={"file": ("z.csv", "person,lat,lon,radius_m\n{person},37,127,90")}),
    Route("POST /api/import/places", ("admin", "officer"), form={"file": ("p.csv", "place\nbaths")}),
    # Today
    Route("GET /api/today", TRACERS),
    Route("GET /api/brief", TRACERS),
    Route("GET /api/jobs", STAFF),
    Route("POST /api/jobs", (*ADMIN, "officer"), json={}),
    Route("GET /api/jobs/{job}", ADMIN, refused=(404,)),
    # Alerts
    Route("GET /api/alerts", CARERS),
    Route("GET /api/alerts/{alert}", CARERS),
    Route("POST /api/alerts/{alert}/acknowledge", CARERS),
    Route("POST /api/alerts/{alert}/resolve", CARERS, json={"verdict": "real"}),
    Route("GET /api/messages", CARERS),
    Route("POST /api/messages/test", CARERS, json={"guardian": "{guardian}"}),
    Route("POST /api/messages/test", ADMIN, json={"user": "admin"}),
    Route("GET /api/channels", ADMIN),
    Route("POST /api/channels", ADMIN, json={"name": "more", "url": "{channel_url}"}),
    Route("PATCH /api/channels/{channel}", ADMIN, json={"enabled": False}),
    Route("DELETE /api/channels/{channel}", ADMIN),
    # Staff
    Route("GET /api/me", STAFF),
    Route("GET /api/users", ADMIN),
    Route("POST /api/users", ADMIN, json={"username": "new", "role": "nurse"}),
    Route("PATCH /api/users/nurse", ADMIN, json={"role": "admin"}),
    Route("POST /api/users/nurse/invite", ADMIN),
    Route("GET /api/tokens", STAFF),
    Route("POST /api/tokens", STAFF, json={}),
    Route("POST /api/tokens", ADMIN, json={"user": "admin"}),
    Route("DELETE /api/tokens/{token}", ADMIN, refused=(404,)),
    Route("GET /api/cover", CARERS),
    Route("POST /api/cover", ADMIN, json={"nurse": "nurse", "colleague": "other"} | DAYS),
    Route("DELETE /api/cover/{cover}", ADMIN),
    Route("GET /api/duty", CARERS),
    Route("POST /api/duty", ADMIN, json={"user": "other"} | DAYS),
    Route("DELETE /api/duty/{duty}", ADMIN),
    Route("GET /api/audit", ADMIN, unlogged=AUDIT),
    Route("GET /api/health", STAFF),
]
