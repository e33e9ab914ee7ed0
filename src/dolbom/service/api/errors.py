"""Every refusal under `/api/` is JSON of one shape, whoever made it."""

from collections.abc import Callable, Iterable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, Field

from dolbom.service.config import config
from dolbom.service.models.fields import tidy
from dolbom.tables import Problem
from dolbom.words import Language, phrase

PREFIX, JSON = "/api/", "application/json; charset=utf-8"
BY_STATUS = {
    400: "api.malformed",
    401: "api.no_token",
    403: "api.forbidden",
    404: "api.no_route",
    405: "api.no_method",
    413: "api.too_large",
}


class Remark(BaseModel):
    key: str = Field(description="What kind of problem it is. It is the same in each language.")
    message: str
    source: str = Field(description="The file, parameter or field.")
    rows: list[int] = Field(description="The first few, numbered as a spreadsheet does.")
    column: str


class Refusal(BaseModel):
    problems: list[Remark]


def remarks(problems: Iterable[Problem], lang: Language | None = None) -> list[Remark]:
    return [
        Remark(
            key=it.what["key"],
            message=tidy(it.in_words(lang)),
            source=tidy(it.source),
            rows=list(it.rows),
            column=tidy(it.column),
        )
        for it in problems
    ]


def refusal(status: int, problems: Iterable[Problem]) -> HttpResponse:
    return HttpResponse(Refusal(problems=remarks(problems)).model_dump_json(), JSON, status)


def explanation(status: int, lang: Language) -> bytes:
    """The body for a refusal of which only the status is known."""
    key = BY_STATUS.get(status, BY_STATUS[400] if status < 500 else "api.failed")
    what = phrase(key, body=settings.MESSAGE_BYTES >> 20, upload=settings.UPLOAD_BYTES >> 20)
    return Refusal(problems=remarks([Problem(what)], lang)).model_dump_json().encode()


def always_json(view: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware. Django's own refusals are pages."""

    def answer(request: HttpRequest) -> HttpResponse:
        response = view(request)
        if request.path.startswith(PREFIX) and response.status_code >= 400 and response["Content-Type"] != JSON:
            response.content = explanation(response.status_code, getattr(request, "LANGUAGE_CODE", config().lang))
            response["Content-Type"], response["Content-Length"] = JSON, len(response.content)
            if response.status_code == 401:
                response["WWW-Authenticate"] = "Bearer"
        return response

    return answer
