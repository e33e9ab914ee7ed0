from dolbom.service.console import (
    admin,
    demo,
    editor,
    forecast,
    guardian,
    imports,
    jobs,
    lookout,
    residents,
    risk,
    signing_in,
    today,
    welfare,
)

AREAS = (signing_in, lookout, jobs, today, guardian, demo, residents, editor, risk, forecast, welfare, imports, admin)
urlpatterns = [pattern for area in AREAS for pattern in area.urlpatterns]
