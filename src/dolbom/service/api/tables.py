"""Every table: by the page, by the row and by the file."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from django.http import HttpResponse
from ninja import File, Query, Router, UploadedFile
from pydantic import BaseModel, Field, field_validator

from dolbom.service import analysis, downloads
from dolbom.service.api.errors import Remark, remarks
from dolbom.service.api.forms import FILE, Cell, Given, Page, PagedSpan, Request, Shown, Span, Text, Word
from dolbom.service.registry import exporting, paging, residents, uploads
from dolbom.service.registry.rights import RIGHTS, readable, writable
from dolbom.tables import TABLES, collecting_notes

router = Router(tags=["tables"])
MOST_ROWS, MOST_COLUMNS = 5000, 200
Name = Annotated[Word, Field(json_schema_extra={"enum": list(RIGHTS)})]


class Rows(Page[dict[str, Any]]):
    """A row that can be removed has its `record`."""


class Table(Shown):
    name: str
    writable: bool
    columns: list[str] = Field(description="Those that an import knows.")


class Loaded(Shown):
    """Of the `rows` read, so many were new or `changed`, and so many stored ones were `removed`."""

    table: str
    rows: int
    changed: int
    removed: int
    notes: list[Remark]


class NewRows(Given):
    rows: list[dict[Word, Cell]] = Field(min_length=1, max_length=MOST_ROWS)

    @field_validator("rows")
    @classmethod
    def _narrow(cls, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if not 1 <= len({name for row in rows for name in row}) <= MOST_COLUMNS:
            raise ValueError(f"the rows must have from 1 to {MOST_COLUMNS} columns in all")
        return rows


class Export(Span):
    format: Literal["csv", "xlsx", "parquet", "json", "gpx", "geojson"] = "csv"


class Import(BaseModel):
    check: bool = Field(False, description="Only say what would change.")
    basis: Text = Field("", description="A statutory basis, for people in a log who have given no consent.")
    replace: bool | None = Field(None, description="Remove the table's rows that the files lack.")
    cumulative: bool | None = Field(None, description="Whether case counts are running totals.")
    tz: Word | None = Field(None, description="The zone of times that have none.")
    column: list[Annotated[str, Field(max_length=400, pattern=r"^[^=\x00]+=[^\x00]*$")]] = Field(
        [], description="A column's header in the file, as in `time=측정시각`."
    )


def added(request: Request, table: str, rows: Sequence[Mapping[str, object]]) -> Loaded:
    with collecting_notes() as notes:
        (done,) = residents.add_rows(request.auth, table, list(rows))
    return Loaded(**done.counts, notes=remarks(notes))


@router.get("/tables", response=list[Table])
def list_tables(request: Request) -> object:
    """Those that your role may read."""
    role, columns = request.auth.role, {name: list(it.by_name) for name, it in TABLES.items()}
    return [
        Table(name=name, writable=role in rights.write, columns=columns.get(name, []))
        for name, rights in RIGHTS.items()
        if role in rights.read
    ]


@router.get("/tables/{table}", response=Rows)
def read_table(request: Request, table: Name, query: Query[PagedSpan]) -> object:
    """A log comes by person and time."""
    rows, cursor = paging.table(request.auth, table, **query.model_dump())
    return {"items": exporting.worded(readable(request.auth, table), rows).to_dicts(), "next": cursor}


@router.post("/tables/{table}", response=Loaded)
def add_rows(request: Request, table: Name, given: NewRows) -> object:
    """All or nothing. A row with the key of a stored one updates it, and the other stored rows stay."""
    return added(request, table, given.rows)


@router.delete("/tables/{table}/{int:record}", response={204: None})
def remove_row(request: Request, table: Name, record: int) -> None:
    residents.remove_row(request.auth, table, record)


@router.get("/export/{table}", openapi_extra=FILE)
def export_table(request: Request, table: Name, query: Query[Export]) -> HttpResponse:
    return downloads.export(request.auth, table, **query.model_dump())


@router.post("/import/{table}", response=Loaded)
def import_files(request: Request, table: Name, query: Query[Import], file: File[list[UploadedFile]]) -> object:
    """All or nothing, and the same file twice changes nothing. A file's name gives its format."""
    name, columns = writable(request.auth, table), dict(it.split("=", 1) for it in query.column)
    with uploads.saved(file) as paths, collecting_notes() as notes:
        options = query.model_dump(exclude={"column"})
        counts = analysis.FILES.ask(
            "registry.importing.load_and_count", request.auth, name, paths, columns=columns, **options
        )
    return Loaded(**counts, notes=remarks(notes))
