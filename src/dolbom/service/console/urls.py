from dolbom.service.console import (
    admin,
    editor,
    forecast,
    guardian,
    imports,
    residents,
    risk,
    signing_in,
    today,
    welfare,
)

AREAS = (signing_in, today, guardian, residents, editor, risk, forecast, welfare, imports, admin)
urlpatterns = [pattern for area in AREAS for pattern in area.urlpatterns]
