from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("evals", "0003_void_verdicts_by_id")]

    operations = [migrations.RemoveField(model_name="standing", name="evidence_since")]
