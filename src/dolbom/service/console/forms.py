"""Forms in the catalogue's words. The service's functions do the checking that matters."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any, ClassVar, TypeVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from dolbom.service.access import NotFound, active_carers
from dolbom.tables import InputError, collecting_notes
from dolbom.words import catalogue, language, phrase, say

F = TypeVar("F", bound="Form")
get_or_post = require_http_methods(["GET", "POST"])


class Form(forms.Form):
    """A field's label is the phrase `<family>.<name>`, and its hint, if it has one, `<family>.<name>_hint`."""

    family: ClassVar[str] = "field"
    template_name = "console/form.html"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        words = catalogue(language())
        for name, field in self.fields.items():
            key = f"{self.family}.{name}" if f"{self.family}.{name}" in words else f"field.{name}"
            field.label, field.help_text = words[key], words.get(f"{key}_hint", "")

    def field_for(self, column: str) -> str | None:
        """Beside which a problem with this column is shown."""
        return column if column in self.fields else None


def choices(family: str, values: Any) -> Any:
    """Worded when the form is shown, in the language of the request."""
    return lambda: [(value, say(phrase(f"{family}.{value}"))) for value in values]


def carers() -> list[tuple[str, str]]:
    return [(it.username, str(it)) for it in active_carers().order_by("name")]


def _four_digits(day: date) -> None:
    """A browser takes a year typed as 26 for the year 26."""
    if not 1900 <= day.year <= 2199:
        raise forms.ValidationError(say(phrase("ui.odd_year")))


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    default_validators = [_four_digits]  # noqa: RUF012


class Moment(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    default_validators = [_four_digits]  # noqa: RUF012


def posted(request: HttpRequest, do: str) -> QueryDict | None:
    """The data for one of a page's forms, if its own button was pressed."""
    return request.POST if request.POST.get("do") == do else None


def form_for(request: HttpRequest, do: str, kind: type[F], **options: Any) -> F:
    """One of several forms on a page, whose fields may share names."""
    return kind(posted(request, do), auto_id=f"{do}_%s", **options)


def typed(request: HttpRequest, name: str) -> str:
    """Text from the query, fit to search the database for."""
    return request.GET.get(name, "").replace("\0", "").strip()[:300]


def row_number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise NotFound(text)
    return int(text)


def row_to(request: HttpRequest, do: str) -> int | None:
    """The row whose button of this name was pressed."""
    return None if (given := request.POST.get(do)) is None else row_number(given)


@contextmanager
def attempt(request: HttpRequest, form: Form | None = None) -> Iterator[None]:
    """Bad input ends the block. It is shown on the form, or else on the next page, where notes go too."""
    with collecting_notes() as notes:
        try:
            yield
        except NotFound:
            raise
        except InputError as error:
            for problem in error.problems:
                name, text = problem.column or problem.source.lstrip("-"), type(problem)(problem.what).in_words()
                if form is None:
                    messages.error(request, text)
                else:
                    form.add_error(form.field_for(name), text)
        finally:
            for note in notes:
                messages.info(request, type(note)(note.what).in_words())


def done(request: HttpRequest, key: str, **values: object) -> None:
    messages.success(request, say(phrase(key, **values)))


def onward(asked: str, otherwise: str) -> HttpResponse:
    """To the page that a request named, if it is one of ours."""
    return redirect(asked if asked.startswith("/") and url_has_allowed_host_and_scheme(asked, None) else otherwise)
