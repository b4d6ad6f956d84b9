from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_take_over_pools"), ("judges", "0004_give_up_queue_state")]

    operations = [migrations.AlterModelTable("pool", None), migrations.AlterModelTable("entry", None)]
