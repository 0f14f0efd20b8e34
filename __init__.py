"""Guide calls, gene-map findings and repertoire anomalies, with error rates that hold."""

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from screenroom.callbacks.notebook import Result, assign, discover, scale

__version__ = version("screenroom")
__all__ = ["Result", "assign", "discover", "scale"]


def __getattr__(name: str) -> Any:
    """Loads pandas and the rest on first use, so that `import screenroom` is instant."""
    if name not in __all__:
        raise AttributeError(f"module 'screenroom' has no attribute {name!r}")
    from screenroom.callbacks import notebook

    return getattr(notebook, name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
