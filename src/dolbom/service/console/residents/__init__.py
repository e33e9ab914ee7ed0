"""The list of residents, and each one's pages. An id may hold a slash, so it comes last in a route."""

from django.urls import path

from dolbom.service.console.residents import consents, details, devices, guardians, listing, overview, zones

urlpatterns = [
    path("residents", listing.residents),
    path("residents/new", details.new),
    path("resident/<path:person>", overview.resident),
    path("residents/track/<path:person>", overview.track),
    path("residents/actogram/<path:person>", overview.actogram),
    path("residents/risk/<path:person>", overview.risk),
    path("residents/details/<path:person>", details.details),
    path("residents/export/<path:person>", details.export),
    path("residents/erase/<path:person>", details.erase),
    path("residents/consent/<path:person>", consents.consents),
    path("residents/guardians/<path:person>", guardians.guardians),
    path("residents/tested/<path:person>", guardians.tested),
    path("residents/zones/<path:person>", zones.zones),
    path("residents/devices/<path:person>", devices.devices),
    path("residents/arrival/<int:device>", devices.arrival),
    path("residents/test-press/<int:device>", devices.test_press),
]
