"""Devices' alarms and sensors, notices to staff, and imports that are written in batches."""

import django.db.models.deletion
from django.db import migrations, models

import dolbom.service.clock
import dolbom.service.models.fields
import dolbom.service.models.imports


class Migration(migrations.Migration):
    dependencies = [("service", "0002_audit_is_append_only")]

    operations = [
        migrations.CreateModel(
            name="EarlyRows",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table", models.TextField()),
                ("received", models.DateTimeField()),
                ("first", models.DateTimeField()),
                ("last", models.DateTimeField()),
                ("count", models.PositiveIntegerField()),
                ("rows", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="ImportBatch",
            fields=[
                (
                    "id",
                    models.BigIntegerField(
                        default=dolbom.service.models.imports._random_id, primary_key=True, serialize=False
                    ),
                ),
                ("committed", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("mass_outage", "Mass Outage"),
                            ("broker_down", "Broker Down"),
                            ("disk_full", "Disk Full"),
                            ("wrong_clock", "Wrong Clock"),
                            ("long_gap", "Long Gap"),
                        ]
                    ),
                ),
                ("opened", models.DateTimeField()),
                ("closed", models.DateTimeField(db_index=True, null=True)),
                ("facts", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Sensor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", dolbom.service.models.fields.Typed()),
                ("role", models.TextField(default="")),
                ("marked_sos", models.BooleanField(default=False)),
                ("state", models.JSONField(default=dict)),
                ("heard", models.DateTimeField(null=True)),
                ("pressed", models.DateTimeField(null=True)),
                ("understood", models.BooleanField(default=True)),
                ("battery", models.FloatField(null=True)),
                ("battery_low_since", models.DateTimeField(null=True)),
                ("offline_since", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(model_name="alert", name="accuracy_m", field=models.FloatField(null=True)),
        migrations.AddField(model_name="alert", name="cause", field=models.TextField(null=True)),
        migrations.AddField(
            model_name="alert",
            name="device",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="alerts", to="service.device"
            ),
        ),
        migrations.AddField(model_name="alert", name="lat", field=models.FloatField(null=True)),
        migrations.AddField(model_name="alert", name="located_at", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="alert", name="lon", field=models.FloatField(null=True)),
        migrations.AddField(model_name="alert", name="ongoing", field=models.BooleanField(null=True)),
        migrations.AddField(model_name="alert", name="priority", field=models.PositiveSmallIntegerField(default=2)),
        migrations.AddField(model_name="alert", name="sensor", field=dolbom.service.models.fields.Typed(default="")),
        migrations.AddField(model_name="device", name="at_qos_0", field=models.BooleanField(default=False)),
        migrations.AddField(model_name="device", name="test_until", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="device", name="unread_at", field=models.DateTimeField(null=True)),
        migrations.AddField(
            model_name="device", name="unread_message", field=dolbom.service.models.fields.Typed(default="")
        ),
        migrations.AddField(model_name="message", name="category", field=models.TextField(default="")),
        migrations.AddField(model_name="message", name="receipt", field=models.TextField(default="")),
        migrations.AddField(model_name="outage", name="confirmed", field=models.BooleanField(default=True)),
        migrations.AddField(
            model_name="outage",
            name="device",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="outages", to="service.device"
            ),
        ),
        migrations.AddField(model_name="parcel", name="complete_until", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="record", name="batch", field=models.BigIntegerField(null=True)),
        migrations.AddField(model_name="record", name="previous", field=models.TextField(default="")),
        migrations.AddField(model_name="volume", name="batch", field=models.BigIntegerField(null=True)),
        migrations.AddField(model_name="watch", name="complete_until", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="watch", name="moved", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="watch", name="overdue", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="watch", name="overdue_weight", field=models.FloatField(default=0)),
        migrations.AddField(model_name="watch", name="usual_activity", field=models.JSONField(default=dict)),
        migrations.AlterField(
            model_name="alert",
            name="verdict",
            field=models.TextField(
                choices=[
                    ("real", "Real"),
                    ("false", "False"),
                    ("past", "Past"),
                    ("away", "Away"),
                    ("ended", "Ended"),
                    ("test", "Test"),
                ],
                default="",
            ),
        ),
        migrations.AlterField(
            model_name="message",
            name="state",
            field=models.TextField(
                choices=[
                    ("waiting", "Waiting"),
                    ("sending", "Sending"),
                    ("accepted", "Accepted"),
                    ("sent", "Sent"),
                    ("failed", "Failed"),
                    ("expired", "Expired"),
                    ("cancelled", "Cancelled"),
                ],
                default="waiting",
            ),
        ),
        migrations.AlterField(
            model_name="outage",
            name="cause",
            field=models.TextField(
                choices=[
                    ("server", "Server"),
                    ("broker", "Broker"),
                    ("network", "Network"),
                    ("hub", "Hub"),
                    ("mass", "Mass"),
                    ("away", "Away"),
                ]
            ),
        ),
        migrations.AlterField(
            model_name="record",
            name="person",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="records",
                to="service.resident",
            ),
        ),
        migrations.AlterField(
            model_name="volume",
            name="person",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="volumes",
                to="service.resident",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("batch__isnull", False)), fields=["batch"], name="records_of_a_batch"
            ),
        ),
        migrations.AddIndex(
            model_name="volume",
            index=models.Index(
                condition=models.Q(("batch__isnull", False)), fields=["batch"], name="volumes_of_a_batch"
            ),
        ),
        migrations.AddField(
            model_name="earlyrows",
            name="device",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="service.device"),
        ),
        migrations.AddField(
            model_name="earlyrows",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="early_rows", to="service.resident"
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="notice",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="service.notice"
            ),
        ),
        migrations.AddField(
            model_name="outage",
            name="notice",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="outages", to="service.notice"
            ),
        ),
        migrations.AddField(
            model_name="sensor",
            name="device",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="sensors", to="service.device"
            ),
        ),
        migrations.AddConstraint(
            model_name="sensor", constraint=models.UniqueConstraint(fields=("device", "name"), name="one_sensor_a_name")
        ),
        # Only the clock behind these defaults changes. SQLite would copy each table, and lose the audit log's triggers.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    model_name="alert", name="created", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="audit",
                    name="at",
                    field=models.DateTimeField(db_index=True, default=dolbom.service.clock.now),
                ),
                migrations.AlterField(
                    model_name="brief", name="built", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="change", name="at", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="consent", name="at", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="contact",
                    name="at",
                    field=models.DateTimeField(db_index=True, default=dolbom.service.clock.now),
                ),
                migrations.AlterField(
                    model_name="device", name="added", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="job", name="created", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="message",
                    name="created",
                    field=models.DateTimeField(db_index=True, default=dolbom.service.clock.now),
                ),
                migrations.AlterField(
                    model_name="parcel", name="received", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="resident", name="added", field=models.DateField(default=dolbom.service.clock.today)
                ),
                migrations.AlterField(
                    model_name="snooze", name="at", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="token", name="created", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
                migrations.AlterField(
                    model_name="volume", name="written", field=models.DateTimeField(default=dolbom.service.clock.now)
                ),
            ]
        ),
    ]
