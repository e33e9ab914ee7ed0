"""The API as a whole: who may call it, how it answers, and how it describes itself."""

from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.operation import Operation
from ninja.renderers import BaseRenderer
from ninja.security import HttpBearer
from pydantic_core import to_json

from dolbom.service import accounts, disk, downloads
from dolbom.service.access import NotFound, Viewer
from dolbom.service.api import alerts, care, forms, residents, staff, tables, today
from dolbom.service.api.errors import Refusal, Remark, refusal
from dolbom.service.journal import log, where
from dolbom.service.models import Token
from dolbom.service.web import address_of
from dolbom.tables import InputError, Problem
from dolbom.words import phrase

LIMITS = {
    "page_rows": forms.LARGEST_PAGE,
    "rows_added": tables.MOST_ROWS,
    "log_rows_exported": downloads.LARGEST_EXPORT,
    "body_bytes": settings.MESSAGE_BYTES,
    "upload_bytes": settings.UPLOAD_BYTES,
    "upload_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
}
DESCRIPTION = f"Send `Authorization: Bearer TOKEN`. `dolbom user token USER` makes a token. Limits: {LIMITS}."
WRAPPERS = ("given", "query")  # the views' names for a whole body and a whole query
LANG = {
    "name": "lang",
    "in": "query",
    "description": "The language of reasons and problems. By default the server's.",
    "schema": {"type": "string", "enum": list(dict(settings.LANGUAGES))},
}
REFUSED = {
    "description": "400: bad input. 401: no valid token. 403: not for this role. 404: missing, or not yours. "
    "413: too large. 422: a field or parameter of the wrong form.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}},
}


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Viewer | None:
        found = accounts.valid(token.strip(), Token.Use.API)
        return Viewer.of(found.user, address_of(request)) if found and found.user else None


class Json(BaseRenderer):
    """Korean stays legible, times keep their microseconds, and what JSON has no number for is null."""

    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data, inf_nan_mode="null", bytes_mode="base64")


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> Any:
        """With what holds for every operation."""
        schema = super().get_openapi_schema(**options)
        for model in (Remark, Refusal):
            described = model.model_json_schema(ref_template="#/components/schemas/{model}")
            schema["components"]["schemas"][model.__name__] = {k: v for k, v in described.items() if k != "$defs"}
        for operation in (it for methods in schema["paths"].values() for it in methods.values()):
            operation["parameters"].append(LANG)
            operation["responses"]["4XX"] = REFUSED
        return schema


# The pages that would show the description load their scripts from other hosts.
api = Api(
    title="dolbom",
    version=version("dolbom"),
    description=DESCRIPTION,
    auth=Bearer(),
    renderer=Json(),
    docs_url=None,
    docs_decorator=lambda view: csrf_exempt(require_safe(view)),
    urls_namespace="api",
)
for area in (residents, care, tables, today, alerts, staff):
    api.add_router("", area.router)


@api.get("/", auth=None, include_in_schema=False)
def index(request: HttpRequest) -> object:
    paths = api.get_openapi_schema()["paths"]
    routes = {f"{verb.upper()} {at}": it["summary"] for at, verbs in paths.items() for verb, it in verbs.items()}
    return {"name": api.title, "openapi": "/api/openapi.json", "limits": LIMITS, "routes": routes}


@api.exception_handler(InputError)
def _bad_input(request: HttpRequest, error: InputError) -> HttpResponse:
    return refusal(404 if isinstance(error, NotFound) else 400, error.problems)


@api.exception_handler(ValidationError)
def _wrong_form(request: HttpRequest, error: ValidationError) -> HttpResponse:
    """Nothing that was sent is quoted, since it may be a password."""
    places = ((".".join(str(part) for part in it["loc"][1:] if part not in WRAPPERS), it) for it in error.errors[:50])
    return refusal(422, [Problem(phrase("api.invalid", why=it["msg"]), place) for place, it in places])


# `always_json` words these three.
@api.exception_handler(HttpError)
def _refused(request: HttpRequest, error: HttpError) -> HttpResponse:
    return HttpResponse(status=error.status_code)


@api.exception_handler(RequestDataTooBig)
def _too_large(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return HttpResponse(status=413)


@api.exception_handler(OperationalError)
def _database_down(request: HttpRequest, error: OperationalError) -> HttpResponse:
    log.error("A call of the API found the database down or full: %s", where(error))
    response = refusal(503, [Problem(phrase("bad.disk_full" if disk.is_full(error) else "api.failed"))])
    response["Retry-After"] = "5"
    return response


urlpatterns = [path("", api.urls)]
