"""A long job's progress."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from dolbom.service.access import Viewer, one
from dolbom.service.models import Job, Role
from dolbom.service.night import jobs
from dolbom.service.web import page

OF_UPLOADS = ("check", "store")  # they name the file being read


@require_safe
@page(*Role, polled=True)
def progress(request: HttpRequest, viewer: Viewer, job: int) -> HttpResponse:
    """It says only what is being done. Problems may quote data, so they are for the page that the job belongs to."""
    found = one(jobs.visible(viewer) | Job.objects.exclude(kind__in=OF_UPLOADS), job)
    if found.state in (Job.State.DONE, Job.State.FAILED):
        return HttpResponseClientRefresh()
    return render(request, "console/job.html", {"job": found})


urlpatterns = [path("jobs/<int:job>", progress)]
