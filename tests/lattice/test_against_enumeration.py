import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

from tests.lattice.enumeration import cases, roles, segmentations, solvable_cases, triples


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


@settings(max_examples=400)
@given(cases())
def test_log_partition(case):
    assert case.lattice().log_partition().tolist() == close(case.log_z)


@given(solvable_cases())
def test_marginals(case):
    marginals = case.lattice().marginals()
    expected = np.zeros(marginals.shape)
    for row, paths in enumerate(case.paths):
        for path, probability in paths.items():
            for start, end, label in path:
                if end - start <= marginals.shape[2]:
                    expected[row, start, end - start - 1, label] += probability
    assert marginals == close(expected)
    if case.arguments["scores"] is not None and case.lengths:
        assert marginals.shape == case.arguments["scores"].shape


@given(solvable_cases())
def test_token_marginals(case):
    by_role = case.lattice().token_marginals(roles=True)
    expected = np.zeros(by_role.shape)
    for row, paths in enumerate(case.paths):
        for path, probability in paths.items():
            for start, end, label in path:
                expected[row, range(start, end), roles(end - start), label] += probability
    assert by_role == close(expected)
    assert case.lattice().token_marginals() == close(expected.sum(axis=2))


@given(solvable_cases())
def test_spans_of_any_length_have_their_probability(case):
    spans = [[(i, j, y) for j in range(n + 1) for i in range(j) for y in range(case.labels)] for n in case.lengths]
    for row, answers in enumerate(case.lattice().span_probabilities(spans)):
        assert answers.tolist() == close([case.span_probability(row, span) for span in spans[row]])


@given(solvable_cases())
def test_best_path_has_the_highest_score(case):
    for scores, path in zip(case.scores, case.lattice().best(), strict=True):
        assert scores[triples(path)] == close(max(scores.values()))


@given(solvable_cases())
def test_top_k_lists_distinct_paths_in_order(case):
    for k in (4, 300):
        for row, ranked in enumerate(case.lattice().top_k(k)):
            expected = sorted((score - case.log_z[row] for score in case.scores[row].values()), reverse=True)[:k]
            assert [log_prob for _, log_prob in ranked] == close(expected)
            assert [case.scores[row][triples(spans)] - case.log_z[row] for spans, _ in ranked] == close(expected)
            assert len({triples(spans) for spans, _ in ranked}) == len(ranked)


@given(solvable_cases())
def test_entropy(case):
    expected = [-sum(p * math.log(p) for p in paths.values() if p) for paths in case.paths]
    assert case.lattice().entropy().tolist() == pytest.approx(expected, abs=1e-7)


@given(solvable_cases())
def test_log_prob_of_legal_and_forbidden_paths(case):
    lattice, random = case.lattice(), np.random.default_rng(0)
    every = [list(segmentations(n, case.labels)) for n in case.lengths]
    for _ in range(10):
        paths = [choices[random.integers(len(choices))] for choices in every]
        expected = [case.scores[row].get(path, -math.inf) - case.log_z[row] for row, path in enumerate(paths)]
        assert lattice.log_prob(paths).tolist() == close(expected)


@settings(max_examples=60)
@given(solvable_cases())
def test_samples_follow_the_distribution(case):
    count = 1000
    for paths, samples in zip(case.paths, case.lattice().sample(count, seed=0), strict=True):
        drawn = Counter(map(triples, samples))
        assert set(drawn) <= set(paths)
        for path, p in paths.items():
            assert abs(drawn[path] - count * p) <= 5 * math.sqrt(abs(count * p * (1 - p))) + 3


@given(solvable_cases())
def test_a_row_alone_gives_exactly_what_it_gives_in_a_batch(case):
    batch = case.lattice()
    for row, n in enumerate(case.lengths):
        alone = case.only([row]).lattice()
        assert alone.log_partition()[0] == batch.log_partition()[row]
        assert np.array_equal(alone.token_marginals()[0], batch.token_marginals()[row, :n])
        assert alone.entropy()[0] == batch.entropy()[row]
        assert alone.best()[0] == batch.best()[row]
        assert alone.sample(3, seed=1)[0] == batch.sample(3, seed=1)[row]
