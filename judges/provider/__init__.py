"""Asks a model over HTTP, and reads its reply."""
