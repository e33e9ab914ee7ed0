from routes import CARERS, PUBLIC, TRACERS, Route

PART = {"person": "{person}", "part": "line"}
ROUTES = [
    Route("GET /today", TRACERS),
    Route("GET /today/list", TRACERS),
    Route("GET /today/news", TRACERS),
    Route("GET /today/print", TRACERS),
    Route("GET /today/put-off", CARERS),
    Route("GET /today/unjudged", CARERS),
    Route("GET /today/totals", CARERS),
    Route("GET /today/outages/{notice}", CARERS),
    Route("GET /today/alerts/{alert}", CARERS),
    Route("POST /today/alerts/{alert}/answer", CARERS, form={"do": "acknowledge"}),
    Route("POST /today/contact", CARERS, form=PART | {"do": "call"}),
    Route("POST /today/snooze", CARERS, form=PART | {"kind": "visit_due"}),
    Route("POST /today/snoozes/{snooze}/undo", CARERS, form={}),
    Route("POST /today/build", ("admin", "officer"), form={}),
    Route("GET /a/{alert_link}", PUBLIC, by_link=True),
    Route("POST /a/{alert_link}", PUBLIC, form={}, by_link=True),
    # Outside the demo, they are nobody's.
    Route("GET /demo", (), refused=(404,)),
    Route("POST /demo", (), form={"username": "admin"}, refused=(404,)),
]
