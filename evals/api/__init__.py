"""The routes about judges' trust: thin callers."""
