"""Every recogniser by name. Each is imported only when asked for."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from specs_daemon.errors import SpecsError

if TYPE_CHECKING:
    from specs_daemon.engine.recogniser import Arrays, Recogniser, Takes

DEFAULT = "specs"
METHODS = {
    "specs": "specs_daemon.methods.dtw_svm:DtwSvm",
    "dtw-svm": "specs_daemon.methods.dtw_svm:DtwSvm",
}


def _method(name: str) -> type[Recogniser]:
    if name not in METHODS:
        raise SpecsError(f'There is no method "{name}". Choose from: {", ".join(METHODS)}')
    module, _, attribute = METHODS[name].partition(":")
    return getattr(importlib.import_module(module), attribute)


def train(name: str, takes: Takes, **options: Any) -> Recogniser:
    return _method(name).train(takes, **options)


def load(name: str, arrays: Arrays) -> Recogniser:
    return _method(name).from_arrays(arrays)
