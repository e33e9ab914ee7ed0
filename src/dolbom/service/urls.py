from django.urls import include, path

from dolbom.service import web
from dolbom.service.console import frame

handler400, handler403, handler404 = frame.bad_request, frame.forbidden, frame.not_found
handler500 = frame.server_error

urlpatterns = [
    path("healthz", web.healthz),
    path("api/", include("dolbom.service.api.urls")),
    path("", include("dolbom.service.console.urls")),
]
