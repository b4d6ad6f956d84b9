"""The operator's pages: thin callers."""
