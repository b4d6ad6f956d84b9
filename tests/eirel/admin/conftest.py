from tests.evals.console.conftest import console, fill, operator

__all__ = ["console", "fill", "operator"]
