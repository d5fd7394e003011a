import itertools

import numpy as np
import pytest
from libsvm import svmutil

from specs_daemon.engine.svm import HARD_MARGIN, Dag, polynomial_kernel
from specs_daemon.errors import SpecsError


def test_decision_values_are_libsvms_whatever_order_the_classes_come_in(rng):
    labels = rng.permutation(np.repeat(np.arange(5), 6))
    points = rng.standard_normal((5, 4))[np.r_[labels, labels]] + 0.6 * rng.standard_normal((60, 4))
    gram = np.exp(-np.square(points[:, None] - points[:30]).sum(axis=2) / 6)
    numbered = np.c_[np.arange(1, 61), gram]
    problem = svmutil.svm_problem(labels.astype(float), numbered[:30], isKernel=True)
    model = svmutil.svm_train(problem, f"-t 4 -q -c {HARD_MARGIN}")
    expected = svmutil.svm_predict([], numbered[30:], model, "-q")[2]
    dag = Dag.train(gram[:30], labels)
    for row, theirs in zip(gram[30:], expected, strict=True):
        values = dag.decide(row)[1]
        assert [values[pair] for pair in itertools.combinations(model.get_labels(), 2)] == pytest.approx(
            theirs, abs=1e-9
        )
    assert [dag.decide(row)[0] for row in gram[:30]] == labels.tolist()


def test_the_dag_removes_one_loser_at_each_test_even_when_the_pairs_go_round_in_a_circle():
    biases = np.array([[0.0, 1, -1], [-1, 0, 1], [1, -1, 0]])  # 0 beats 1, 1 beats 2 and 2 beats 0
    assert Dag(np.arange(3), np.zeros((3, 3)), biases).decide(np.zeros(3))[0] == 1


def test_the_kernel_is_the_cubed_cosine():
    assert polynomial_kernel(np.array([0, np.pi / 3])) == pytest.approx([1, 1 / 8])


def test_a_kernel_with_nan_is_refused_where_libsvm_would_accept_it():
    with pytest.raises(SpecsError, match="could not be told apart"):
        Dag.train(np.full((2, 2), np.nan), np.arange(2))
