from django.urls import include, path

from dolbom.service import web

urlpatterns = [
    path("healthz", web.healthz),
    path("api/", include("dolbom.service.api.urls")),
]
