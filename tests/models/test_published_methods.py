from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pharma_batch.models.ablations import ABLATIONS
from pharma_batch.models.anchor import anchor, learnable, smooth_outliers
from pharma_batch.models.registry import family, load_method
from pharma_batch.models.trust import earned_trust
from tests.models.generated_problems import awkward, leaders_and_followers, problem_of, wandering

PUBLISHED = ["svr_dnn", "clique_hybrid", "gcn_lstm", "gaussian_process"]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("name", PUBLISHED)
@pytest.mark.parametrize(("months", "horizon"), [(1, 3), (4, 1), (6, 36), (9, 12), (130, 2)])
def test_awkward_series_are_forecast_soundly_or_left(name, months, horizon):
    problem = problem_of(awkward(months), horizon)
    prediction = load_method(name)(problem)
    served = learnable(problem.history[:, -60:])
    assert prediction.mean.shape == (12, horizon)
    assert np.isnan(prediction.mean[~served]).all()
    assert served[11] == (months >= 6)
    assert (prediction.mean[served] >= 0).all()
    assert (4 * np.nan_to_num(problem.history[served]).max(1) >= prediction.mean[served].T).all()
    assert (np.diff(prediction.quantiles[served], prepend=0) >= 0).all()


@pytest.mark.parametrize("name", PUBLISHED)
def test_steady_growth_is_carried_forward(name):
    random = np.random.default_rng(0)
    demand = (100 + np.outer(random.uniform(2, 5, 30), np.arange(54))) * 10
    demand += random.normal(0, 8, demand.shape)
    mean = load_method(name)(problem_of(demand[:, :48])).mean
    assert np.abs(mean - demand[:, 48:]).mean() < 0.6 * (demand[:, 48:] - demand[:, [47]]).mean()


@pytest.mark.parametrize("name", PUBLISHED)
def test_pure_noise_is_forecast_nearly_as_well_as_by_its_true_mean(name):
    demand = np.random.default_rng(0).normal(100, 15, (100, 42))
    mean = load_method(name)(problem_of(demand[:, :36])).mean
    assert np.abs(mean - demand[:, 36:]).mean() < 1.08 * np.abs(100 - demand[:, 36:]).mean()


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_mean_counts_the_rare_large_orders_of_lumpy_demand(name):
    random = np.random.default_rng(0)
    demand = random.lognormal(3, 1, (400, 30)) * (random.random((400, 30)) < 0.6)
    mean = load_method(name)(problem_of(demand)).mean
    assert np.nanmean(mean) == pytest.approx(0.6 * np.exp(3.5), rel=0.06)


@pytest.mark.parametrize("name", ["svr_dnn", "gaussian_process"])
def test_forecast_is_the_same_in_any_shard(name):
    problem = problem_of(np.vstack([awkward(30), wandering(130, 30)]))
    whole = load_method(name)(problem)
    for rows in (np.array([140]), np.arange(3, 142, 2)):
        shard = load_method(name)(replace(problem, rows=rows))
        np.testing.assert_array_equal(shard.quantiles, whole.quantiles[rows])


@pytest.mark.parametrize("name", ["clique_hybrid", "gcn_lstm"])
def test_pooled_method_repeats_itself_exactly(name):
    problem = problem_of(leaders_and_followers(5, 30, lead=1))
    np.testing.assert_array_equal(*(load_method(name)(problem).mean for _ in range(2)))


@pytest.mark.parametrize("ablation", ["clique_hybrid.no_co_members", "gcn_lstm.no_graph"])
@pytest.mark.parametrize(("lead", "persistence"), [(1, 0.0), (2, 0.7)])
def test_planted_lead_makes_a_graph_method_beat_its_ablation(ablation, lead, persistence):
    demand = leaders_and_followers(60, 48 + lead, lead, persistence)
    problem = problem_of(demand[:, :48], horizon=lead)
    full, without = (load_method(name)(problem) for name in (family(ablation), ablation))
    missed = demand[:, 48:] - without.mean
    assert np.abs(demand[:, 48:] - full.mean).mean() < 0.9 * np.abs(missed).mean()
    assert np.corrcoef(full.related[1::2].ravel(), missed[1::2].ravel())[0, 1] > 0.7
    assert not without.related.any()


@pytest.mark.parametrize("name", PUBLISHED)
def test_each_ablation_gives_a_forecast_of_its_own(name):
    problem = problem_of(leaders_and_followers(3, 36, lead=1))
    variants = [variant for variant in ABLATIONS if family(variant) == name]
    variants = {name, *variants} - {"svr_dnn.lags_3"}  # which is the method itself
    means = np.array([load_method(variant)(problem).mean for variant in variants])
    assert np.isfinite(means).all()
    assert len(np.unique(means, axis=0)) == len(variants) > 2


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(2, 40), st.data())
def test_anchor_of_a_month_ignores_later_months(months, data):
    history, cut = awkward(months), data.draw(st.integers(1, months - 1))
    whole, early = anchor(history), anchor(history[:, :cut])
    for part in ("level", "scale", "gain", "surprises"):
        np.testing.assert_array_equal(getattr(whole, part)[:, :cut], getattr(early, part))


def test_spike_is_smoothed_but_a_lasting_step_is_kept():
    demand = np.tile(100 + np.random.default_rng(0).normal(0, 3, 24), (2, 1))
    demand[0, 10] = 400
    demand[1, 10:] += 300
    expected = demand.copy()
    expected[0, 10] = np.median(demand[0, 9:12])
    np.testing.assert_array_equal(smooth_outliers(demand), expected)


def test_trust_follows_the_evidence_and_otherwise_the_expectation():
    correction, noise = np.random.default_rng(0).normal(0, 1, (2, 2000, 3))
    assert earned_trust(correction, noise, 0.4)[0] < 0.05
    assert earned_trust(correction, correction + noise, 0.4)[0] > 0.9
    assert earned_trust(correction, noise * np.nan, 0.4)[0] == pytest.approx(0.4)
