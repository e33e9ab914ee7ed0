from django.urls import path

from dolbom.service import web

urlpatterns = [path("healthz", web.healthz)]
