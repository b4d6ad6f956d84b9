from django.db import migrations, models
from django.db.models.deletion import CASCADE, PROTECT


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial"), ("judges", "0003_fill_calls")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    "Pool",
                    [
                        ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                        ("metric", models.CharField(max_length=200)),
                        ("segment", models.CharField(max_length=200)),
                        (
                            "label_revision",
                            models.BigIntegerField(db_default=0, help_text="Rises with each change of a label."),
                        ),
                        (
                            "verdict_revision",
                            models.BigIntegerField(db_default=0, help_text="Rises when a labelled item is judged."),
                        ),
                    ],
                    {"db_table": "judges_pool"},
                ),
                migrations.CreateModel(
                    "Entry",
                    [
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("item", models.ForeignKey("judges.item", CASCADE, related_name="entries", db_index=False)),
                        ("pool", models.ForeignKey("annotation.pool", PROTECT, related_name="entries", db_index=False)),
                        ("has_verdict", models.BooleanField(help_text="False while every judge has abstained.")),
                        (
                            "draw",
                            models.IntegerField(
                                null=True, help_text="A random key to pick by. Absent without content to show."
                            ),
                        ),
                    ],
                    {
                        "db_table": "judges_entry",
                        "constraints": [
                            models.UniqueConstraint(fields=["item", "pool"], name="one_entry_for_item_and_pool")
                        ],
                        "indexes": [models.Index(fields=["pool", "draw", "item"], name="entry_by_draw")],
                    },
                ),
                migrations.AlterField(
                    "gold", "pool", models.ForeignKey("annotation.pool", PROTECT, related_name="gold", db_index=False)
                ),
                migrations.AlterField(
                    "progress",
                    "pool",
                    models.OneToOneField(
                        "annotation.pool", PROTECT, primary_key=True, serialize=False, related_name="progress"
                    ),
                ),
            ]
        ),
        migrations.CreateModel(
            "Membership",
            [
                (
                    "subject",
                    models.OneToOneField(
                        "judges.subject", PROTECT, primary_key=True, serialize=False, related_name="membership"
                    ),
                ),
                ("pool", models.ForeignKey("annotation.pool", PROTECT, related_name="memberships")),
                (
                    "revision",
                    models.BigIntegerField(db_default=0, help_text="Rises when its evidence for the gate grows."),
                ),
            ],
        ),
        migrations.RunSQL(
            "INSERT INTO annotation_membership (subject_id, pool_id, revision) SELECT id, pool_id, revision FROM judges_subject"
        ),
    ]
