"""In the demo alone: trying each role, and the links that its messages would carry."""

from django.contrib import auth
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from dolbom.service.access import NotFound, Viewer
from dolbom.service.alerts import links, wording
from dolbom.service.config import config
from dolbom.service.console.forms import get_or_post
from dolbom.service.console.signing_in import BACKEND
from dolbom.service.demo.settling import PREFIX
from dolbom.service.models import Message, Role, User
from dolbom.service.web import page


@get_or_post
@page(*Role)
def tour(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The setting alone opens nothing: on a real centre's data there are no such accounts to come from or go to."""
    cast = User.objects.filter(
        username__startswith=PREFIX, password__startswith=UNUSABLE_PASSWORD_PREFIX, is_active=True
    )
    if not (config().demo and cast.filter(username=viewer.name).exists()):
        raise NotFound
    if request.method == "POST":
        if (user := next((it for it in cast if it.username == request.POST.get("username")), None)) is None:
            raise NotFound
        auth.login(request, user, BACKEND)
        Viewer.of(user, viewer.address).log("sign_in")
        return redirect("/")
    sent = Message.objects.filter(guardian__isnull=False, alert__isnull=False).select_related("alert__person")
    letters = [(it, wording.title_and_text(it)[1], links.path(it)) for it in sent.order_by("-pk")[:10]]
    return render(request, "console/demo.html", {"cast": cast.order_by("pk"), "letters": letters})


urlpatterns = [path("demo", tour)]
