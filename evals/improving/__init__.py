"""Trying, tuning and cascading: new versions from evidence."""
