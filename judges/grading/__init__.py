"""From an item and a version to a verdict."""
