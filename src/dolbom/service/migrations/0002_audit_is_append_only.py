"""The database itself keeps the audit log as it was written, for two years."""

from typing import Any

from django.db import migrations

TRIGGERS = {
    "sqlite": [
        "CREATE TRIGGER audit_stays BEFORE UPDATE ON service_audit BEGIN SELECT RAISE(ABORT, 'append-only'); END",
        "CREATE TRIGGER audit_is_kept BEFORE DELETE ON service_audit WHEN old.at > datetime('now', '-2 years') "
        "BEGIN SELECT RAISE(ABORT, 'append-only'); END",
    ],
    "postgresql": [
        "CREATE FUNCTION audit_refuses() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'append-only'; END $$",
        "CREATE TRIGGER audit_stays BEFORE UPDATE OR TRUNCATE ON service_audit EXECUTE FUNCTION audit_refuses()",
        "CREATE TRIGGER audit_is_kept BEFORE DELETE ON service_audit FOR EACH ROW "
        "WHEN (old.at > now() - interval '2 years') EXECUTE FUNCTION audit_refuses()",
    ],
}


def guard(apps: Any, editor: Any) -> None:
    for statement in TRIGGERS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = (("service", "0001_initial"),)
    operations = (migrations.RunPython(guard),)
