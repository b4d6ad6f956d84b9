"""The judge routes: thin callers."""
