"""Today: who needs attention, and what staff do about it."""

from django.urls import path

from dolbom.service.console.today import answers, listing, papers

urlpatterns = [
    path("today", listing.today),
    path("today/list", listing.refreshed),
    path("today/news", listing.news),
    path("today/put-off", listing.put_off),
    path("today/unjudged", listing.unjudged),
    path("today/outages/<int:notice>", listing.outage),
    path("today/alerts/<int:alert>", listing.history),
    path("today/alerts/<int:alert>/answer", answers.answer),
    path("today/contact", answers.contact),
    path("today/snooze", answers.snooze),
    path("today/snoozes/<int:snooze>/undo", answers.undo),
    path("today/build", papers.build),
    path("today/print", papers.round_),
    path("today/totals", papers.totals),
]
