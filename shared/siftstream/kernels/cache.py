"""A cache of compiled kernels that cannot go stale.

Numba watches only the file that holds a kernel, though it builds in the kernels that it calls and
the constants that it reads. Here a digest of all those is part of the cached file's name.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from functools import cached_property
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numba.cpython.hashing  # defines the symbols that a cached call of `hash` refers to
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import is_jitted

_PLAIN = (Number, str, bytes, np.generic, np.dtype, numba.types.Type)


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._kernel = kernel
        self._stamp = self._impl.locator.get_source_stamp()
        del self._cache_file

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load all that compiling needs, which takes a fifth of a second."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    @cached_property
    def _cache_file(self) -> Any:
        """Named at the first call, when all that the kernel refers to has been defined."""
        digest = hashlib.sha256(b"checked" if numba.config.BOUNDSCHECK else b"")
        package = self._kernel.__module__.partition(".")[0]
        for part in _Ingredients(package).of(self._kernel):
            digest.update(part.encode())
        name = f"{self._impl.filename_base}.{digest.hexdigest()[:16]}"
        return IndexDataCacheFile(self.cache_path, name, self._stamp)


class _Ingredients:
    """Describes whatever compiling a value would build in, as far as `package` defines it."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._seen: set[object] = set()

    def of(self, value: Any) -> Iterator[str]:
        if isinstance(value, _PLAIN):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, tuple | list):
            yield f"{len(value)}{getattr(value, '_fields', '')}"
            for item in value:
                yield from self.of(item)
        elif isinstance(value, set | frozenset):
            yield repr(sorted(map(repr, value)))
        elif isinstance(value, CodeType):
            yield from self.of((value.co_code, value.co_varnames, value.co_names, value.co_consts))
        else:
            yield getattr(value, "__name__", type(value).__name__)
            if callable(value) and self._is_new(value):
                yield from self._of_callable(value)

    def _is_new(self, value: Any) -> bool:
        if not self._is_ours(getattr(value, "__module__", "")) or value in self._seen:
            return False
        self._seen.add(value)
        return True

    def _is_ours(self, module: str | None) -> bool:
        return (module or "").partition(".")[0] == self._package

    def _of_callable(self, value: Any) -> Iterator[str]:
        if is_jitted(value):
            yield from self.of(sorted(value.targetoptions.items()))
        else:
            # Numba finds an intrinsic's types and overloads by registration, not by name.
            yield inspect.getsource(sys.modules[value.__module__])
        function = inspect.unwrap(value)
        if isinstance(function, FunctionType):
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            yield from self.of((function.__code__, function.__defaults__, cells))
            yield from self._named(function.__globals__, _names(function.__code__))

    def _named(self, scope: dict[str, Any], names: list[str]) -> Iterator[str]:
        for name in filter(scope.__contains__, names):
            value = scope[name]
            if isinstance(value, ModuleType) and self._is_ours(value.__name__):
                yield from self._named(vars(value), [other for other in names if other != name])
            else:
                yield from self.of(value)


def _names(code: CodeType) -> list[str]:
    inner = [name for it in code.co_consts if isinstance(it, CodeType) for name in _names(it)]
    return [*code.co_names, *inner]
