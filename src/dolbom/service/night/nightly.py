"""The nightly backup."""

from dolbom.service.models import Job


def back_up(job: Job) -> None:
    raise NotImplementedError
