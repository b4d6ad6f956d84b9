"""The routes of the queue and of labels: thin callers."""
