import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specs_daemon.engine.dtw import Cost, Templates, lift_to_sphere, pairwise
from specs_daemon.engine.spotting import Spotter
from specs_daemon.frontend.lanes import product, to_panels


def local_costs(x, y, cost):
    x, y = x.astype(float), y.astype(float)
    squares = np.square(x[:, None] - y).sum(axis=2)
    return [np.arccos(np.clip(x @ y.T, -1, 1)), np.sqrt(squares), 1 - np.exp(-squares)][cost]


def plain_dtw(local):
    total = np.full(np.add(local.shape, 1), np.inf)
    total[0, 0] = 0
    for (i, j), here in np.ndenumerate(local):
        total[i + 1, j + 1] = min(total[i, j] + 2 * here, total[i, j + 1] + here, total[i + 1, j] + here)
    return total[-1, -1] / sum(local.shape)


def sequences(rng, lengths, dimensions=5):
    return [lift_to_sphere(rng.standard_normal((length, dimensions))) for length in lengths]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 14), min_size=2, max_size=40), st.sampled_from(Cost), st.integers(2, 9))
def test_distances_and_paths_match_a_plain_full_matrix(lengths, cost, dimensions):
    query, *takes = sequences(np.random.default_rng(lengths), lengths, dimensions)
    templates = Templates(takes, cost)
    for take, distance, path in zip(takes, templates.distances(query), templates.paths(query), strict=True):
        local = local_costs(query, take, cost)
        assert distance == pytest.approx(plain_dtw(local), abs=3e-4)
        moves = np.diff(path, axis=0, prepend=[[-1, -1]])
        assert {tuple(move) for move in moves} <= {(0, 1), (1, 0), (1, 1)}
        assert tuple(path[-1] + 1) == local.shape
        assert local[tuple(path.T)] @ moves.sum(axis=1) / sum(local.shape) == pytest.approx(distance, abs=3e-4)


def test_a_worked_example():
    # The cheapest path matches 1-1, 3.5-4, 4-4, 9-8: costs 0, 0.5, 0 and 1, with weights 2, 2, 1 and 2.
    templates = Templates([np.array([[1.0], [4], [8]])], Cost.EUCLIDEAN)
    query = np.array([[1.0], [3.5], [4], [9]])
    assert templates.distances(query)[0] == pytest.approx(3 / 7)
    assert templates.paths(query)[0].tolist() == [[0, 0], [1, 1], [2, 1], [3, 2]]


def test_the_pairwise_matrix_is_every_distance_in_both_directions(rng):
    takes = sequences(rng, rng.integers(1, 30, 150))
    templates = Templates(takes)
    assert pairwise(takes) == pytest.approx(np.array([templates.distances(take) for take in takes]), abs=1e-3)


def test_the_sphere_keeps_direction_and_adds_alpha():
    assert lift_to_sphere(np.array([[3.0, 0]]), alpha=4).tolist() == [pytest.approx([0.6, 0, 0.8])]


@pytest.mark.parametrize("shape", [(0, 6), (3, 4)])
def test_a_query_that_the_kernel_would_read_past_is_refused(rng, shape):
    with pytest.raises(ValueError, match="at least one frame"):
        Templates(sequences(rng, [4])).distances(np.zeros(shape))


def test_the_product_matches_numpy_and_gives_a_row_the_same_bits_in_any_company(rng):
    rows, matrix = rng.standard_normal((11, 37), np.float32), rng.standard_normal((37, 45), np.float32)
    together = product(rows, to_panels(matrix))
    assert together[:, :45] == pytest.approx(rows @ matrix, abs=1e-4)
    assert np.array_equal(product(rows[6:7], to_panels(matrix))[0], together[6])


def test_spotting_finds_where_a_slowed_template_starts_and_ends_in_a_stream(rng):
    *takes, before, after = sequences(rng, [12, 20, 15, 30, 10], dimensions=30)
    stream = np.concatenate([before, np.repeat(takes[1], 2, axis=0)[1:-1], after])
    matches = Spotter(takes, np.arange(3), neutral=0.8).feed(stream, np.zeros(len(stream), bool))
    step, word = np.unravel_index(matches[:, 0].argmin(), matches[:, 0].shape)
    assert (word, step, matches[step, 1, word]) == (1, 67, 38)
