"""What is stored. A change here needs a migration."""

from dolbom.service.models.alerts import Alert, Change, Channel, Message
from dolbom.service.models.imports import ImportBatch
from dolbom.service.models.logs import Device, EarlyRows, Outage, Parcel, Sensor, Volume, Watch
from dolbom.service.models.notices import Notice
from dolbom.service.models.people import Consent, Contact, Guardian, Record, Resident, Snooze
from dolbom.service.models.staff import Audit, Cover, Duty, Role, Token, User
from dolbom.service.models.work import Brief, Item, Job, Pulse

__all__ = [
    "Alert",
    "Audit",
    "Brief",
    "Change",
    "Channel",
    "Consent",
    "Contact",
    "Cover",
    "Device",
    "Duty",
    "EarlyRows",
    "Guardian",
    "ImportBatch",
    "Item",
    "Job",
    "Message",
    "Notice",
    "Outage",
    "Parcel",
    "Pulse",
    "Record",
    "Resident",
    "Role",
    "Sensor",
    "Snooze",
    "Token",
    "User",
    "Volume",
    "Watch",
]
