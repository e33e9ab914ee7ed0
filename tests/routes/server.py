from routes import PUBLIC, Route

ROUTES = [
    Route("GET /healthz", PUBLIC),
    Route("POST /ingest/{ingest_secret}", PUBLIC, json={}, unlogged="a device's message is nobody's act"),
]
