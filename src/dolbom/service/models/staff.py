"""Staff, who stands in for whom, and what they did."""

from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from dolbom.service import clock
from dolbom.service.models.fields import Typed


class Role(models.TextChoices):
    ADMIN = "admin"
    NURSE = "nurse"
    OFFICER = "officer"
    ANALYST = "analyst"


class User(AbstractBaseUser):
    username = Typed(unique=True)
    name = Typed(default="")
    role = models.TextField(choices=Role)
    phone = Typed(default="")
    email = Typed(default="")
    is_active = models.BooleanField(default=True)

    USERNAME_FIELD = "username"
    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    def __str__(self) -> str:
        return self.name or self.username


class Token(models.Model):
    """A secret for the API, or for a link that works once. A link with no user makes the first."""

    class Use(models.TextChoices):
        API = "api"
        LINK = "link"

    digest = models.TextField(unique=True)
    use = models.TextField(choices=Use)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="tokens")
    name = Typed(default="")
    created = models.DateTimeField(default=clock.now)
    expires = models.DateTimeField()


class Cover(models.Model):
    """`colleague` looks after the nurse's residents from the day `start` to the day `end`."""

    nurse = models.ForeignKey(User, models.CASCADE, related_name="covered")
    colleague = models.ForeignKey(User, models.CASCADE, related_name="covering")
    start = models.DateField()
    end = models.DateField()


class Duty(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="duties")
    start = models.DateTimeField()
    end = models.DateTimeField(db_index=True)


class Audit(models.Model):
    """The database itself refuses to change a row, or to delete one within two years.

    `people` has each id between line breaks, since one list shows hundreds.
    """

    at = models.DateTimeField(default=clock.now, db_index=True)
    who = Typed()
    address = Typed(default="")
    action = models.TextField()
    detail = Typed(default="")
    people = models.TextField(default="")
