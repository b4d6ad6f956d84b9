from judges.admin import batches, definitions, verdicts

__all__ = ["batches", "definitions", "verdicts"]
