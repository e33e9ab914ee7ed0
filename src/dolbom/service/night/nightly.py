"""The nightly backup, of which the newest few are kept."""

import shutil

from django.utils.crypto import salted_hmac

from dolbom.service import clock
from dolbom.service.access import WORKER
from dolbom.service.backups.taking import take
from dolbom.service.config import config
from dolbom.service.models import Job

ANY_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


def back_up(job: Job | None = None) -> None:
    """Nothing is deleted until the new one is whole. The name is this server's own, since folders get shared."""
    if not config().backups_kept:
        return
    folder, ours = config().backups, f"dolbom-nightly-{salted_hmac('backup', 'name').hexdigest()[:8]}"
    for unfinished in folder.glob(f".{ours}-{ANY_DAY}.zip.*.part"):  # the server was stopped in the middle of it
        shutil.rmtree(unfinished, ignore_errors=True)
    take(WORKER, newest := folder / f"{ours}-{clock.today()}.zip")
    others = sorted(set(folder.glob(f"{ours}-{ANY_DAY}.zip")) - {newest}, reverse=True)
    for old in others[config().backups_kept - 1 :]:
        old.unlink()
