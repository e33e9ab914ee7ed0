"""Uploaded files as files on the disk, which is what the reader takes. They wait for an hour at most."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from django.core.files import File
from pydantic import BaseModel

from dolbom.service.access import NotFound, Viewer
from dolbom.service.config import config
from dolbom.tables import refuse, write_files
from dolbom.tables.sheets import SUFFIXES, split_name
from dolbom.words import phrase

KEPT_S = 3600


class Dropped(BaseModel):
    """`table` is None until it has been guessed, and blank for a file that is to be left out."""

    name: str
    table: str | None = None


class Upload(BaseModel):
    """The files, the user's choices, and what the last check or the import found."""

    key: str
    user: int
    files: list[Dropped]
    columns: dict[str, str] = {}
    basis: str = ""
    cumulative: bool | None = None
    report: dict[str, Any] | None = None
    stored: bool = False
    brief: int | None = None

    @property
    def folder(self) -> Path:
        return config().uploads / self.key

    def path(self, number: int) -> Path:
        return self.folder / "files" / str(number) / self.files[number].name

    def sources(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for number, file in enumerate(self.files):
            if file.table:
                found.setdefault(file.table, []).append(self.path(number))
        return found

    def save(self) -> None:
        if not self.folder.exists():
            raise NotFound
        write_files({self.folder / "upload.json": self.model_dump_json().encode()})

    def erase_files(self) -> None:
        shutil.rmtree(self.folder / "files", ignore_errors=True)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    @classmethod
    def of(cls, user: int | None, key: str) -> Self:
        try:
            found = cls.model_validate_json((config().uploads / key / "upload.json").read_bytes())
        except OSError:
            raise NotFound from None
        if found.user != user:
            raise NotFound
        return found


def _copied(files: Sequence["File[Any]"], folder: Path) -> list[Path]:
    """Each keeps its name, which gives its format and may say whose log it is."""
    paths = [folder / "files" / str(n) / re.sub(r'[/\\:*?"<>|]', "_", it.name or "_") for n, it in enumerate(files)]
    try:
        for file, path in zip(files, paths, strict=True):
            path.parent.mkdir(0o700, parents=True)
            with path.open("xb") as copy:
                shutil.copyfileobj(file, copy)
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        refuse(phrase("bad.unwritable", why=error.strerror))
    return paths


@contextmanager
def saved(files: Sequence["File[Any]"]) -> Iterator[list[Path]]:
    """For an import that asks nothing. They are gone after the block."""
    folder = config().uploads / secrets.token_hex(16)
    try:
        yield _copied(files, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def receive(viewer: Viewer, given: Sequence["File[Any]"]) -> Upload:
    # A folder brings its read-me, and Excel's lock files.
    names = {file: Path(file.name or "_") for file in sorted(given, key=lambda file: file.name or "")}
    usable = [it for it, name in names.items() if split_name(name)[1] in SUFFIXES and name.name[0] not in ".~"]
    if not usable or viewer.user is None:
        refuse(phrase("bad.format", formats=SUFFIXES))
    key = secrets.token_hex(16)
    files = [Dropped(name=path.name) for path in _copied(usable, config().uploads / key)]
    viewer.log("upload", detail=len(files))
    return Upload(key=key, user=viewer.user.pk, files=files)


def sweep() -> None:
    for folder in config().uploads.glob("*"):
        if time.time() - folder.stat().st_mtime > KEPT_S:
            shutil.rmtree(folder, ignore_errors=True)
