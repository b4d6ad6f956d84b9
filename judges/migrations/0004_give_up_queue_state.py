from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("judges", "0003_fill_calls"), ("annotation", "0002_take_over_pools")]

    operations = [
        migrations.RemoveField("subject", "pool"),
        migrations.RemoveField("subject", "revision"),
        migrations.RemoveField("item", "is_labelled"),
        migrations.RemoveIndex("verdict", "verdict_hard"),
        migrations.RemoveField("verdict", "hardness"),
        migrations.AddIndex(
            "verdict",
            models.Index(
                fields=["subject", "item"], condition=models.Q(is_evidence=True, label=""), name="verdict_abstained"
            ),
        ),
        migrations.AddIndex(
            "verdict", models.Index(fields=["subject", "item"], condition=models.Q(is_split=True), name="verdict_split")
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel("Entry"), migrations.DeleteModel("Pool")]
        ),
    ]
