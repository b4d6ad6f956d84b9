import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evals", "0005_hints")]

    operations = [
        migrations.DeleteModel(name="Viewing"),
        migrations.CreateModel(
            name="Viewing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("metric", models.CharField(max_length=200)),
                ("segment", models.CharField(max_length=200)),
                ("part", models.CharField(help_text="open or sealed.", max_length=6)),
                (
                    "cases",
                    models.TextField(help_text="JSON: the cases that it spent, beyond those of the looks before it."),
                ),
                (
                    "last_label",
                    models.BigIntegerField(help_text="The newest label at the time. Absent for a quote.", null=True),
                ),
                ("at", models.DateTimeField()),
                ("actor", models.CharField(help_text="Who looked, or the judge that quoted.", max_length=200)),
            ],
            options={"indexes": [models.Index(fields=["metric", "segment", "part"], name="viewing_by_pool")]},
        ),
        migrations.AlterField(
            model_name="attempt",
            name="pool",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="attempts",
                to="annotation.pool",
            ),
        ),
    ]
