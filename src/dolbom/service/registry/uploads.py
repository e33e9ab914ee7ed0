"""Files that someone has dropped on the import page. They wait in a folder of their own, for an hour at most."""

import secrets
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from django.core.files.uploadedfile import UploadedFile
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
        """Under its own name, which may be its person's."""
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


def receive(viewer: Viewer, given: Iterable["UploadedFile[bytes]"]) -> Upload:
    files = {file: Path(file.name or "") for file in sorted(given, key=str)}
    # A folder brings its read-me, and Excel's lock files.
    usable = [it for it, name in files.items() if split_name(name)[1] in SUFFIXES and name.name[0] not in ".~"]
    if not usable or viewer.user is None:
        refuse(phrase("bad.format", formats=SUFFIXES))
    upload = Upload(
        key=secrets.token_hex(16), user=viewer.user.pk, files=[Dropped(name=files[it].name) for it in usable]
    )
    try:
        for number, file in enumerate(usable):
            upload.path(number).parent.mkdir(0o700, parents=True)
            with upload.path(number).open("wb") as copy:
                copy.writelines(file.chunks())
    except OSError as error:
        upload.discard()
        refuse(phrase("bad.unwritable", why=error.strerror))
    return upload


def sweep() -> None:
    for folder in config().uploads.glob("*"):
        if time.time() - folder.stat().st_mtime > KEPT_S:
            shutil.rmtree(folder, ignore_errors=True)
