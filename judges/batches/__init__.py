"""Many calls that a worker judges while nobody waits."""
