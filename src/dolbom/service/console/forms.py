"""Forms in the catalogue's words. The service's functions do the checking that matters."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpRequest

from dolbom.service.access import NotFound
from dolbom.tables import InputError, collecting_notes
from dolbom.words import catalogue, language, phrase, say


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


def choices(family: str, values: Any) -> Any:
    """Worded when the form is shown, in the language of the request."""
    return lambda: [(value, say(phrase(f"{family}.{value}"))) for value in values]


def day_input() -> forms.DateInput:
    return forms.DateInput({"type": "date"}, "%Y-%m-%d")


class Day(forms.DateField):
    """A day that any clock can hold."""

    widget = day_input()
    default_validators = [MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(2200, 1, 1))]  # noqa: RUF012


@contextmanager
def attempt(request: HttpRequest, form: forms.BaseForm | None = None) -> Iterator[None]:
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
                    form.add_error(name if name in form.fields else None, text)
        finally:
            for note in notes:
                messages.info(request, type(note)(note.what).in_words())


def done(request: HttpRequest, key: str, **values: object) -> None:
    messages.success(request, say(phrase(key, **values)))
