"""The residents' pages and the track editor."""

from routes import ADMIN, CARERS, Route

PARTS = ("track", "actogram", "risk", "details", "export", "consent", "guardians", "tested", "zones", "devices")
EDITING = {"person": "{person}", "first": "{today}", "last": "{today}", "method": "none"}
EDITING |= dict.fromkeys(("gap", "jump_m", "max_speed_kmh", "min_step_m", "cluster_radius_m", "cluster_fixes"), "9")
EDITING |= {
    "window": "9",
    "fill_every": "9",
    "min_angle_deg": "9",
    "south": "0",
    "west": "0",
    "north": "90",
    "east": "180",
}
QUERY = "&".join(f"{name}={value}" for name, value in EDITING.items())
ROUTES = [
    Route("GET /residents", CARERS),
    Route("GET /residents/new", CARERS),
    Route("POST /residents/new", CARERS, form={"do": "save", "person": "p3"}),
    Route("GET /resident/{person}", CARERS),
    Route("POST /resident/{person}", CARERS, form={"do": "log", "kind": "call"}),
    *(Route(f"GET /residents/{it}/{{person}}", CARERS) for it in PARTS),
    Route("POST /residents/details/{person}", CARERS, form={"do": "standing", "standing": "moved"}),
    Route("POST /residents/consent/{person}", CARERS, form={"withdraw": "location"}),
    Route("POST /residents/guardians/{person}", CARERS, form={"remove": "{guardian}"}),
    Route("POST /residents/zones/{person}", CARERS, form={"remove": "{zone}"}),
    Route("POST /residents/devices/{person}", CARERS, form={"revoke": "{device}"}),
    Route("GET /residents/arrival/{device}", CARERS, unlogged="it says only whether the device has sent anything"),
    Route("GET /residents/test-press/{device}", CARERS, unlogged="it says only whether a test has arrived"),
    Route("POST /residents/test-press/{device}?mark={sensor}", CARERS, form={}),
    Route("POST /residents/devices/{person}?button", CARERS, form={"mark": "{sensor}"}),
    Route("GET /residents/erase/{person}", ADMIN),
    Route("POST /residents/erase/{person}", ADMIN, form={"do": "erase", "sure": "{person}"}),
    Route("GET /tracks", ADMIN),
    Route("GET /tracks?person={person}", ADMIN),
    Route(f"GET /tracks/result?{QUERY}", ADMIN),
    Route("POST /tracks/result", ADMIN, form=EDITING | {"do": "undo", "record": "{zone}"}),
    Route(f"GET /tracks/gpx?{QUERY}", ADMIN),
]
