"""What is stored. A change here needs a migration."""

from dolbom.service.models.alerts import Alert, Change, Channel, Message
from dolbom.service.models.logs import Device, Outage, Parcel, Volume, Watch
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
    "Guardian",
    "Item",
    "Job",
    "Message",
    "Outage",
    "Parcel",
    "Pulse",
    "Record",
    "Resident",
    "Role",
    "Snooze",
    "Token",
    "User",
    "Volume",
    "Watch",
]
