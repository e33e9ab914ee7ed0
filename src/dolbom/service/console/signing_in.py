"""Signing in and out, the link that sets a password, and a user's own account."""

import secrets
import threading
from base64 import b32encode
from typing import Any

import django_otp
from django import forms
from django.contrib import auth
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_POST, require_safe
from django_otp.oath import TOTP
from django_otp.plugins.otp_totp.models import TOTPDevice

from dolbom.service import accounts
from dolbom.service.access import ADMIN, NotFound, Viewer
from dolbom.service.alerts.setup import latest_tests, send_test
from dolbom.service.config import config
from dolbom.service.console import frame, lookout
from dolbom.service.console.forms import Form, attempt, done, get_or_post, onward, posted
from dolbom.service.models import Message, Role, Token, User
from dolbom.service.web import address_of, needs_second_factor, page
from dolbom.service.writes import writing
from dolbom.words import phrase, say

BACKEND = "django.contrib.auth.backends.ModelBackend"
# A password takes long to check by design. Guesses may not fill the threads that devices need.
_checking = threading.Semaphore(3)


def _password(autocomplete: str) -> forms.CharField:
    return forms.CharField(max_length=200, strip=False, widget=forms.PasswordInput({"autocomplete": autocomplete}))


def _code() -> forms.CharField:
    return forms.CharField(
        max_length=12, widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})
    )


class SignIn(Form):
    username = forms.CharField(max_length=64, widget=forms.TextInput({"autocomplete": "username", "autofocus": True}))
    password = _password("current-password")
    code = _code()


class Credentials(Form):
    """A new password, and a second factor whose `key` the page shows."""

    username = forms.CharField(max_length=64, widget=forms.TextInput({"autocomplete": "username"}))
    name = forms.CharField(max_length=100, required=False)
    password = _password("current-password")
    new_password = _password("new-password")
    again = _password("new-password")
    code = _code()

    def __init__(self, data: Any, key: bytes, *shown: str) -> None:
        super().__init__(data)
        self.key, self.fields = key, {name: self.fields[name] for name in shown}

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.data.get("new_password"):
            raise forms.ValidationError(say(phrase("account.differ")))
        return str(self.cleaned_data["again"])

    def clean_new_password(self) -> str:
        validate_password(self.cleaned_data["new_password"])
        return str(self.cleaned_data["new_password"])

    def clean_code(self) -> str:
        code = self.cleaned_data["code"].replace(" ", "")
        if code and not (code.isdecimal() and TOTP(self.key).verify(int(code), tolerance=1)):
            raise forms.ValidationError(say(phrase("account.wrong_code")))
        return str(code)

    def pairing(self) -> dict[str, str]:
        secret = b32encode(self.key).decode()
        return {"url": f"otpauth://totp/dolbom?secret={secret}&issuer=dolbom", "key": secret}

    def pair(self, user: User) -> TOTPDevice | None:
        TOTPDevice.objects.filter(user=user).delete()
        if not self.cleaned_data.get("code"):
            return None
        device = TOTPDevice.objects.create(user=user, name="phone", key=self.key.hex())
        device.verify_token(self.cleaned_data["code"])  # so that it cannot be used again
        return device


def _enter(request: HttpRequest, user: User, device: TOTPDevice | None) -> None:
    auth.login(request, user, BACKEND)
    if device:
        django_otp.login(request, device)
    Viewer.of(user, address_of(request)).log("sign_in")


@get_or_post
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignIn(request.POST if request.method == "POST" else None)
    if not needs_second_factor(request):
        del form.fields["code"]
    if form.is_valid():
        username = User.normalize_username(form.cleaned_data["username"]).lower()
        if not _checking.acquire(blocking=False):
            return frame.problem(request, "busy", 429)
        try:
            user = auth.authenticate(request, username=username, password=form.cleaned_data["password"])
        finally:
            _checking.release()
        device = (
            user and "code" in form.fields and django_otp.match_token(user, form.cleaned_data["code"].replace(" ", ""))
        )
        if isinstance(user, User) and (device or "code" not in form.fields):
            _enter(request, user, device or None)
            return onward(request.GET.get("next", ""), "/")
        if user:  # a wrong code counts towards the lock, like a wrong password
            auth.signals.user_login_failed.send(__name__, credentials={"username": username}, request=request)
        if User.objects.filter(username=username).exists():  # anything else may be a password in the wrong box
            Viewer(username, "", address_of(request)).log("sign_in_failed")
        form.add_error(None, say(phrase("account.refused_code" if "code" in form.fields else "account.refused")))
    facts = {"form": form, "nobody": not User.objects.exists(), "lookout": lookout.posted_for(request) is not None}
    return render(request, "console/sign_in.html", facts)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    response = redirect("/sign-in")
    response.delete_cookie(lookout.COOKIE)
    return response


@get_or_post
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link spends nothing, since a messenger's preview opens it too."""
    token = accounts.valid(secret, Token.Use.LINK)
    if token is None or (token.user is None and User.objects.exists()):
        return frame.problem(request, "spent_link", 404)
    if config().demo and token.user:
        with writing():
            _spend(token)
        _enter(request, token.user, None)
        return redirect("/")
    key = salted_hmac("second factor", secret, algorithm="sha256").digest()[:20]
    shown = (*(() if token.user else ("username", "name")), "new_password", "again", "code")
    form = Credentials(request.POST if request.method == "POST" else None, key, *shown)
    form.fields["code"].required = needs_second_factor(request)
    if form.is_valid():
        hashed, given = make_password(form.cleaned_data["new_password"]), form.cleaned_data
        with attempt(request, form):
            with writing():
                _spend(token)
                first = Viewer("@first link", ADMIN, address_of(request))
                user = token.user or accounts.add(first, given["username"], ADMIN, name=given["name"])
                user.password = hashed
                user.save(update_fields=["password"])
                device = form.pair(user)
                Viewer.of(user, address_of(request)).log("set_password")
            _enter(request, user, device)
            return redirect("/")
    return render(request, "console/welcome.html", {"form": form, "account": token.user})


def _spend(token: Token) -> None:
    if not Token.objects.filter(pk=token.pk).delete()[0]:
        raise NotFound


@require_safe
@page(*Role)
def front(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return redirect(frame.menu(viewer)[0].path)


@get_or_post
@page(*Role)
def account(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    user = accounts.named(viewer, viewer.name)
    key = bytes.fromhex(request.session.setdefault("pairing", secrets.token_hex(20)))
    password = Credentials(posted(request, "password"), key, "password", "new_password", "again")
    factor = Credentials(posted(request, "factor"), key, "password", "code")
    factor.auto_id = "factor_%s"
    if form := next((it for it in (password, factor) if it.is_valid()), None):
        if not auth.authenticate(request, username=user.username, password=form.cleaned_data["password"]):
            form.add_error("password", say(phrase("account.wrong_password")))
        else:
            _change(request, viewer, user, form)
            return redirect("/account")
    if posted(request, "test"):
        with attempt(request):
            send_test(viewer, user=user)
            done(request, "account.test_sent")
        return redirect("/account")
    facts = {"password": password, "factor": factor, "paired": django_otp.user_has_device(user)}
    return render(request, "console/account.html", facts | latest_tests(Message.objects.filter(user=user)))


def _change(request: HttpRequest, viewer: Viewer, user: User, form: Credentials) -> None:
    if "code" in form.fields:
        with writing():
            django_otp.login(request, form.pair(user))
            viewer.log("set_second_factor")
        del request.session["pairing"]
    else:
        user.set_password(form.cleaned_data["new_password"])
        with writing():
            user.save(update_fields=["password"])
            viewer.log("set_password")
        auth.update_session_auth_hash(request, user)
    done(request, "ui.saved")


urlpatterns = [
    path("", front),
    path("sign-in", sign_in),
    path("sign-out", sign_out),
    path("welcome/<secret>", welcome),
    path("account", account),
]
