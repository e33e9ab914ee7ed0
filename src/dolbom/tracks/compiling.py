"""Kernels are Python that Numba compiles, unless the whole job is so small that loading Numba would cost more."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
FEW_FIXES = 8000
_interpreting = False


def expect_only(fixes: int) -> None:
    """For a process that has this one job, before it first uses a kernel. The results are the same either way."""
    global _interpreting
    _interpreting = fixes <= FEW_FIXES and "numba" not in sys.modules


def compiled(kernel: Kernel, **options: object) -> Kernel:
    if _interpreting:
        return kernel
    from numba import njit

    return cast(Kernel, njit(cache=True, nogil=True, error_model="numpy", **options)(kernel))  # type: ignore[call-overload]


def inlined(kernel: Kernel) -> Kernel:
    return compiled(kernel, forceinline=True)
