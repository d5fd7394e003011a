"""Every recogniser by name. Each is imported only when asked for."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from specs_daemon.errors import SpecsError

if TYPE_CHECKING:
    from specs_daemon.engine.classifier import Classifier
    from specs_daemon.engine.recogniser import Arrays, Recogniser, Takes

DEFAULT = "specs"
METHODS = {
    "specs": "specs_daemon.methods.specs:Specs",
    "dtw-svm": "specs_daemon.methods.dtw_svm:DtwSvm",
    "dtw": "specs_daemon.methods.dtw:Dtw",
    "hmm": "specs_daemon.methods.hmm:Hmm",
    "svdd": "specs_daemon.methods.svdd:Svdd",
    "centroid": "specs_daemon.methods.centroid:Centroid",
}
SVDD_KERNELS = ("lwp5", "uwp5", "ewp5", "lwp15", "uwp15", "ewp15", "g15")
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {  # a method with some options set
    **{f"dtw-svm-{kernel}": ("dtw-svm", {"kernel": kernel}) for kernel in ("rbf", "similarity")},
    **{f"hmm-{features}": ("hmm", {"features": features}) for features in ("mfcc", "mfdwc")},
    **{f"hmm-{states}": ("hmm", {"features": "cepstra", "states": states, "gaussians": 1}) for states in range(2, 6)},
    **{f"svdd-{kernel}": ("svdd", {"kernel": kernel}) for kernel in SVDD_KERNELS},
    **{f"centroid-{take}": ("centroid", {"reference": take}) for take in ("shortest", "longest", "mean", "first")},
}


@contextmanager
def research_extra() -> Iterator[None]:
    """Explains the absence of a library that only the papers' baselines and their comparison need."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SpecsError(f"This needs {error.name}. In the SPECS checkout, run: pip install '.[research]'") from None


def _method(name: str) -> tuple[Any, dict[str, Any]]:
    method, preset = VARIANTS.get(name, (name, {}))
    if method not in METHODS:
        raise SpecsError(f'There is no method "{name}". Choose from: {", ".join([*METHODS, *VARIANTS])}')
    module, _, attribute = METHODS[method].partition(":")
    return getattr(importlib.import_module(module), attribute), preset


def classifier(name: str, options: Mapping[str, Any]) -> Classifier | None:
    """The classifier inside a paper's method, with its options checked. None for our own method."""
    method, preset = _method(name)
    if name != DEFAULT:
        return method.kind.configured({**preset, **options})
    if options:
        raise SpecsError(f"The method {name} has no options. Leave out {', '.join(options)}, or choose another method.")
    return None


def train(name: str, takes: Takes, /, **options: Any) -> Recogniser:
    classifier(name, options)
    method, preset = _method(name)
    with research_extra():
        return method.train(takes, **preset | options)


def load(name: str, arrays: Arrays) -> Recogniser:
    return _method(name)[0].from_arrays(arrays)
