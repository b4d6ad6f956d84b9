"""Django's PostgreSQL backend, with our session's settings. PgBouncer refuses them as start-up options."""

from django.conf import settings
from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        super().init_connection_state()
        if "options" not in self.settings_dict["OPTIONS"]:
            # Our queries are short: compiling one costs more than running it.
            self.connection.execute(f"SET lock_timeout = '{settings.DATABASE_WAIT_SECONDS}s'; SET jit = off")
