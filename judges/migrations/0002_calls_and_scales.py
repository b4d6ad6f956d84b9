import django.db.models.deletion
from django.db import migrations, models

PURPOSES = [(name, name.capitalize()) for name in ("live", "batch", "import", "swap", "replay", "anchor")]


class Migration(migrations.Migration):
    dependencies = [("judges", "0001_initial")]

    operations = [
        migrations.CreateModel(
            "Call",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item", models.ForeignKey("judges.item", django.db.models.deletion.CASCADE, related_name="calls")),
                ("at", models.DateTimeField()),
                (
                    "purpose",
                    models.CharField(max_length=8, choices=PURPOSES, help_text="How it came: live, batch or import."),
                ),
                (
                    "candidate",
                    models.CharField(max_length=200, blank=True, help_text="The system that wrote the answer."),
                ),
                (
                    "case",
                    models.CharField(max_length=200, help_text="The test case, user or document that it comes from."),
                ),
                ("metadata", models.TextField(blank=True, help_text="JSON: the caller's own, and never judged.")),
            ],
        ),
        migrations.AddField(
            "item", "case", models.CharField(max_length=200, db_default="", help_text="That of its first call.")
        ),
        migrations.AddField(
            "verdict",
            "call",
            models.ForeignKey(
                "judges.call",
                django.db.models.deletion.DO_NOTHING,
                null=True,
                related_name="verdicts",
                db_index=False,
                db_constraint=False,
                help_text="Without one, a verdict on traffic covers each call of its item that has none of its own.",
            ),
        ),
        migrations.AddField(
            "verdict",
            "is_split",
            models.BooleanField(db_default=False, help_text="Its panel was split, or its swap flipped."),
        ),
        migrations.AddField(
            "verdict",
            "is_reused",
            models.BooleanField(db_default=False, help_text="It repeats a stored verdict, at no cost."),
        ),
        migrations.AddField(
            "verdict",
            "decided_by",
            models.TextField(db_default="", help_text="In a cascade, the model that settled it."),
        ),
        migrations.AddField(
            "metric", "low", models.FloatField(null=True, blank=True, help_text="The least number of a graded metric.")
        ),
        migrations.AddField(
            "metric",
            "high",
            models.FloatField(null=True, blank=True, help_text="The greatest. Both are absent if it is nominal."),
        ),
        migrations.AddField(
            "metric", "meanings", models.JSONField(default=dict, blank=True, help_text="What each label means.")
        ),
        migrations.AddField(
            "metric",
            "mirrors",
            models.JSONField(default=dict, blank=True, help_text="For pairs: each label in the other order's terms."),
        ),
    ]
