"""The one way that Numba kernels are declared."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event

from siftstream.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile on first call, cache on disk, and release the GIL so that other lanes run."""

    def compile_(function: Any) -> Any:
        dispatcher = numba.njit(nogil=True, **options)(function)
        dispatcher._cache = KernelCache(dispatcher)
        return dispatcher

    return compile_ if function is None else compile_(function)


class _CompileNotice(cast(Any, event.Listener)):  # type: ignore[misc]
    """Explains the wait of a first run to someone who is watching."""

    shown = False

    def on_start(self, _: object) -> None:
        if not self.shown:
            self.shown = True
            logging.getLogger(__name__).warning("Compiling kernels; later runs use the cache.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
