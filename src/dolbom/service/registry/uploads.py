"""Uploaded files as files on the disk, which is what the reader takes."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files import File

from dolbom.service.config import config
from dolbom.tables import refuse
from dolbom.words import phrase


@contextmanager
def saved(files: Sequence["File[Any]"]) -> Iterator[list[Path]]:
    """Each keeps its name, which gives its format and may say whose log it is. They are gone after the block."""
    with tempfile.TemporaryDirectory(prefix="upload", dir=config().data, ignore_cleanup_errors=True) as folder:
        names = [re.sub(r'[/\\:*?"<>|]', "_", file.name or "_") for file in files]
        paths = [Path(folder, str(n), name) for n, name in enumerate(names)]
        for file, path in zip(files, paths, strict=True):
            try:
                path.parent.mkdir()
                with path.open("xb") as copy:
                    shutil.copyfileobj(file, copy)
            except OSError as error:
                refuse(phrase("bad.unwritable", why=error.strerror), path.name)
        yield paths
