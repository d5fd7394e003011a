"""Importing this makes numba's cache of compiled kernels safe to depend on, and quick to load.

A power cut can leave a cache file short, and numba by itself then raises at every start. It also readies its whole
compiler before loading a kernel, scipy.linalg included, though a compiled one needs only the memory runtime.
"""

from __future__ import annotations

import importlib
from contextlib import suppress
from types import ModuleType, SimpleNamespace
from typing import Any

from numba.core import environment
from numba.core.caching import Cache
from numba.core.runtime import rtsys

_load, _save = Cache._load_overload, Cache.save_overload


def _load_or_forget(cache: Cache, signature: Any, context: Any) -> Any:
    if cache._py_func.__module__.startswith("specs_daemon."):
        rtsys.initialize(context)
    else:
        context.refresh()  # another library's ufunc goes on to compile a wrapper
    try:
        return _load(cache, signature, context)
    except Exception:  # a damaged pickle fails in many ways
        with suppress(OSError):
            cache.flush()
        return None


def _save_if_possible(cache: Cache, signature: Any, compiled: Any) -> None:
    with suppress(Exception):  # the disk is full, or the damaged index could not be replaced
        _save(cache, signature, compiled)


def _globals_of(name: str) -> ModuleType:
    """A kernel that calls `max` names this module for its globals, and never reads them. It imports scipy.linalg."""
    return ModuleType(name) if name == "numba.np.arraymath" else importlib.import_module(name)


environment.importlib = SimpleNamespace(import_module=_globals_of)  # type: ignore[assignment]
Cache.load_overload, Cache.save_overload = _load_or_forget, _save_if_possible  # type: ignore[method-assign]
