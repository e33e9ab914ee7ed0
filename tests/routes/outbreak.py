from routes import ADMIN, Route

OFFICERS = (*ADMIN, "officer")
FORECASTERS = (*OFFICERS, "analyst")
TABS = ("", "/cases", "/contacts", "/measures", "/facilities", "/districts", "/types", "/weights")
CASE = {"name": "new", "disease": "measles", "status": "infected", "status_date": "{today}"}

ROUTES = [
    *(Route(f"GET /risk{tab}", OFFICERS) for tab in TABS),
    Route("GET /risk/cases?q={person}", OFFICERS),
    Route("GET /risk/visit?person={person}&place=hall", OFFICERS),
    Route("GET /risk/contacts.xlsx", OFFICERS),
    Route("GET /risk/suggest/people?q={person}", OFFICERS),
    Route("GET /risk/suggest/places?q=h", OFFICERS),
    Route("GET /risk/case", OFFICERS),
    Route("POST /risk/case", OFFICERS, form=CASE | {"form-TOTAL_FORMS": "0", "form-INITIAL_FORMS": "0"}),
    Route("GET /risk/case/{person}", OFFICERS),
    Route("POST /risk/case/{person}", OFFICERS, form={"do": "no-visit:{visit}"}),
    Route("GET /forecast", FORECASTERS),
    Route("GET /forecast.xlsx", FORECASTERS),
    Route("POST /forecast/refresh", FORECASTERS, form={}),
]
