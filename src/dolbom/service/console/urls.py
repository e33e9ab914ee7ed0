from dolbom.service.console import (
    admin,
    demo,
    editor,
    forecast,
    guardian,
    imports,
    jobs,
    residents,
    risk,
    signing_in,
    today,
    welfare,
)

AREAS = (signing_in, jobs, today, guardian, demo, residents, editor, risk, forecast, welfare, imports, admin)
urlpatterns = [pattern for area in AREAS for pattern in area.urlpatterns]
