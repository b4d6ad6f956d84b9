"""What the routes answer. The views write plain dicts, for speed; tests hold the two together."""
