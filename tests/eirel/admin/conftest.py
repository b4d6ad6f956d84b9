from tests.evals.console.conftest import console, operator

__all__ = ["console", "operator"]
