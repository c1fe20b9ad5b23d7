"""Package exports that load on first use, so that `--help` never waits for NumPy."""

from collections.abc import Callable
from importlib import import_module


def lazy_exports(package: str, **module_of_name: str) -> Callable[[str], object]:
    """Make a package's `__getattr__`: `lazy_exports(__name__, Model=".engine.model")`."""

    def load(name: str) -> object:
        if name not in module_of_name:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        export = getattr(import_module(module_of_name[name], package), name)
        setattr(import_module(package), name, export)
        return export

    return load
