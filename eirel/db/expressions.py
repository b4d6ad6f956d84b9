from django.db.models import Exists


class LookedUp(Exists):
    """Stays a look-up for each row. PostgreSQL may otherwise read the whole table, and does on stale statistics."""

    template = "EXISTS(%(subquery)s OFFSET 0)"
