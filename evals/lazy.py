"""The modules that need NumPy and SciPy, loaded on first use to keep them out of the web server's start."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

MODULES = {"validation": "evals.validation", "estimates": "evals.estimates", "risk": "evals.stats.risk"}

if TYPE_CHECKING:
    from evals import estimates, validation
    from evals.stats import risk

    __all__ = ["estimates", "risk", "validation"]
else:

    def __getattr__(name: str) -> Any:
        if name not in MODULES:
            raise AttributeError(name)
        return import_module(MODULES[name])
