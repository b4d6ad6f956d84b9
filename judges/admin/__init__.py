from judges.admin import batches, definitions, metrics, verdicts

__all__ = ["batches", "definitions", "metrics", "verdicts"]
