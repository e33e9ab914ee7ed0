"""Kernels are Python that Numba compiles, unless the whole job is so small that loading Numba would cost more."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
FEW_FIXES = 12_000
_interpreting = False


def expect_only(fixes: int) -> None:
    """For a process that has this one job, before it first uses a kernel. The results are the same either way."""
    global _interpreting
    _interpreting = fixes <= FEW_FIXES and "numba" not in sys.modules


def compiled(kernel: Kernel, **options: object) -> Kernel:
    if _interpreting:
        return kernel
    from numba import njit

    # Entry points take long to compile, and only Python needs one.
    inner = kernel.__name__.startswith("_") or bool(options)
    options |= {"no_cpython_wrapper": inner, "no_cfunc_wrapper": True}
    dispatcher = cast(Any, njit)(nogil=True, error_model="numpy", **options)(kernel)
    if not inner:
        _keep_compiled_code(dispatcher)
    return cast(Kernel, dispatcher)


def _keep_compiled_code(dispatcher: Any) -> None:
    """In the user's cache folder. Numba would first try the installation, which may be shared or read-only."""
    from numba import config
    from platformdirs import user_cache_path

    settings = cast(Any, config)
    chosen = settings.CACHE_DIR
    settings.CACHE_DIR = chosen or str(user_cache_path("dolbom") / "kernels")
    # With no folder to write to, each process compiles afresh. With NUMBA_DISABLE_JIT there is nothing to keep.
    with suppress(RuntimeError, AttributeError):
        dispatcher.enable_caching()
    settings.CACHE_DIR = chosen


def inlined(kernel: Kernel) -> Kernel:
    """A kernel that only other kernels call, as they alone do one whose name starts with an underscore."""
    return compiled(kernel, forceinline=True)


def inner(kernel: Kernel) -> Kernel:
    """The same, for one that makes no arrays, and so need not count references to those that it is passed."""
    return compiled(kernel, _nrt=False)
