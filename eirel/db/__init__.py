"""Connections, shared SQL, locks, migrations, backups and the group writer."""
