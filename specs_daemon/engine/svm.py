"""Pairwise support vector machines on a precomputed kernel, and the decision DAG over them (Platt et al.)."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np

from specs_daemon.errors import SpecsError
from specs_daemon.frontend.lanes import kernel

HARD_MARGIN = 1000.0  # the paper's C is infinite, which gives NaN when the kernel is not positive definite


def polynomial_kernel(distances: np.ndarray, order: int = 3) -> np.ndarray:
    """Wan and Carmichael's eq. 9, for DTW distances that are angles."""
    return np.cos(distances.astype(np.float64)) ** order


@dataclass(frozen=True)
class Dag:
    """Every pair's machine, in plain arrays, so that listening needs no libsvm."""

    labels: np.ndarray  # (templates,) each template's class, from 0
    weights: np.ndarray  # (templates, classes) a template's weight for its own class against each other one
    biases: np.ndarray  # (classes, classes) antisymmetric

    @classmethod
    def train(cls, gram: np.ndarray, labels: np.ndarray, penalty: float = HARD_MARGIN) -> Dag:
        """`gram` is the (templates, templates) kernel. Every class from 0 to the highest label has a template."""
        from libsvm import svmutil

        classes = int(labels.max()) + 1
        weights, biases = np.zeros((len(labels), classes)), np.zeros((classes, classes))
        if classes > 1 and np.isfinite(gram).all():
            model = svmutil.svm_train(_problem(gram, labels), f"-t 4 -q -c {penalty}")
            seen, support = np.array(model.get_labels()), np.array(model.get_sv_indices()) - 1
            rank = np.argsort(seen)[labels[support]]  # libsvm numbers the classes as it first sees them
            for column in range(classes - 1):
                coefficients = np.ctypeslib.as_array(model.sv_coef[column], (len(support),))
                weights[support, seen[column + (column >= rank)]] = np.abs(coefficients)
            first, second = np.triu_indices(classes, 1)
            biases[seen[first], seen[second]] = -np.ctypeslib.as_array(model.rho, (len(first),))
        if not all(np.isfinite(values).all() for values in (gram, weights, biases)):
            raise SpecsError("These takes could not be told apart. Check that each is one clear recording of its word.")
        return cls(labels, weights, biases - biases.T)

    def decide(self, similarities: np.ndarray) -> tuple[int, np.ndarray]:
        """The class left when each test has removed a loser, and every pair's decision value.

        `values[i, j]` is positive when i beats j, and 1 at that pair's margin.
        """
        return _decide(similarities, self.labels, self.weights, self.biases)


def _problem(gram: np.ndarray, labels: np.ndarray) -> Any:
    """libsvm's form of a kernel. Its own conversion goes through Python for every entry, and outlasts the training."""
    from libsvm.svm import svm_node, svm_problem

    count = len(labels)
    nodes = np.zeros((count, count + 2), np.dtype(svm_node))  # a row is its serial number, its entries, and an end mark
    nodes["index"] = [*range(count + 1), -1]
    nodes["value"][:, 0], nodes["value"][:, 1:-1] = np.arange(1, count + 1), gram
    problem = svm_problem(labels.tolist(), [{}] * count)
    problem.n, problem.x_space = count, nodes
    for index, row in enumerate(nodes):
        problem.x[index] = row.ctypes.data_as(ctypes.POINTER(svm_node))
    return problem


@kernel
def _decide(
    similarities: np.ndarray, labels: np.ndarray, weights: np.ndarray, biases: np.ndarray
) -> tuple[int, np.ndarray]:
    support = np.zeros_like(biases)
    for template, label in enumerate(labels):
        for other in range(len(biases)):
            support[label, other] += weights[template, other] * similarities[template]
    values = support - support.T + biases
    first, last = 0, len(biases) - 1
    while first < last:
        if values[first, last] > 0:
            last -= 1
        else:
            first += 1
    return first, values
