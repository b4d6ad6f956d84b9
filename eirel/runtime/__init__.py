"""Processes, their event loop and the broker that wakes them."""
