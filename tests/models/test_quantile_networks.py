from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pharma_batch.forecasting.members import predict
from pharma_batch.metrics import pinball
from pharma_batch.models.quantile_training import GAPS, horizon_curves, offsets, pinball_pull
from pharma_batch.models.registry import load_method
from pharma_batch.models.season_net.inputs import ALL_YEARS, CLASS, OWN, PAST_MONTHS, Logs, Sales
from pharma_batch.outlook import LEVELS, MEDIAN
from tests.models.generated_problems import awkward, problem_of, wandering

NETWORKS = ["panel_net", "season_net"]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def yearly(months, size=0.4):
    return 1 + size * np.cos(np.arange(months) * np.pi / 6)


def relative_error(forecast, truth):
    return np.abs(forecast / truth - 1).mean()


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 36))
def test_training_follows_the_pinball_loss_and_quantiles_never_cross(seed, horizon):
    random = np.random.default_rng(seed)
    gaps = torch.tensor(random.normal(0, 2, (5, 3 * GAPS)), dtype=torch.float32)
    quantiles = offsets(gaps, horizon_curves(horizon)).double().requires_grad_()
    assert (quantiles.diff() >= -1e-4).all()
    targets = random.normal(size=(5, horizon))
    targets[0, -1] = np.nan
    pinball_pull(quantiles, torch.tensor(targets), torch.ones(())).backward()
    at = quantiles.detach().numpy()
    slope = (pinball(targets, at + 1e-9, LEVELS) - pinball(targets, at, LEVELS)) / 1e-9
    assert 5 * quantiles.grad.numpy() == pytest.approx(np.nan_to_num(slope), abs=1e-4)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize(("months", "horizon"), [(1, 3), (13, 1), (17, 36), (60, 12)])
def test_awkward_series_are_forecast_soundly_or_left(name, months, horizon):
    history = np.vstack([awkward(months), wandering(10, months)])
    prediction = load_method(name)(problem_of(history, horizon))
    served = np.isfinite(prediction.quantiles).all(axis=(1, 2))
    assert served[11:].all() == (months > (13 if name == "season_net" else 1))
    peak = np.nan_to_num(history[served]).max(axis=1)
    assert (4 * peak + 1e-6 >= prediction.mean[served].T).all()


def test_panel_net_learns_from_the_panel_that_spikes_do_not_last():
    random = np.random.default_rng(0)
    history = random.normal(100, 3, (300, 30)) + 60 * (random.random((300, 30)) < 0.05)
    history[:20, -1] = 160
    median = predict("panel_net", problem_of(history)).quantiles[:20, 0, MEDIAN]
    assert median.mean() == pytest.approx(100, abs=5)


def test_panel_net_draws_a_noisy_newcomer_towards_its_sku_elsewhere():
    random = np.random.default_rng(0)
    sku = np.arange(600) // 30
    history = np.exp(random.normal(4, 1, 20))[sku, None] * random.gamma(2, 0.5, (600, 10))
    history[[0, 30]] = np.r_[np.full(8, np.nan), 60, 40]
    history[1:30] *= 15 / history[1:30].mean()
    history[31:60] *= 200 / history[31:60].mean()
    groups = np.column_stack([sku, 0 * sku, np.arange(600) % 30])
    mean = predict("panel_net", replace(problem_of(history), groups=groups)).mean.mean(axis=1)
    assert mean[30] > 1.2 * mean[0]


def test_season_net_finds_a_season_that_the_shared_structure_missed():
    demand = wandering(100, 42) * yearly(42)
    problem = problem_of(demand[:, :36])
    error = relative_error(predict("season_net", problem).mean, demand[:, 36:])
    assert error < 0.11
    assert error < 0.5 * relative_error(predict("ets", problem).mean, demand[:, 36:])


def test_season_net_gives_the_same_forecast_whatever_season_was_taken_out():
    demand, wrong = wandering(30, 30) * yearly(30), np.tile(yearly(36, -0.3), (30, 1))
    plain = predict("season_net", problem_of(demand))
    other = predict("season_net", replace(problem_of(demand / wrong[:, :30]), effect=wrong))
    assert other.mean * wrong[:, 30:] == pytest.approx(plain.mean, rel=1e-3)


def test_season_net_sees_no_season_in_noise():
    demand = np.random.default_rng(0).normal(100, 15, (200, 42))
    median = predict("season_net", problem_of(demand[:, :36])).quantiles[..., MEDIAN]
    assert np.abs(median - demand[:, 36:]).mean() < 1.06 * np.abs(100 - demand[:, 36:]).mean()


def test_season_net_leaves_young_and_sparse_series():
    history = wandering(30, 30)
    history[0, :-12], history[1, ::2] = np.nan, 0
    served = np.isfinite(predict("season_net", problem_of(history)).mean[:, 0])
    assert served.tolist() == [False, False, *[True] * 28]


def test_candidate_seasons_come_from_earlier_years_and_from_other_series():
    history = np.full((8, 60), 100.0) * np.exp(np.random.default_rng(0).normal(0, 1e-3, (8, 60)))
    history[0, 38] *= 2  # three months after the window's last: not seen yet
    history[0, 25] *= 3  # a year before its second month ahead
    problem = problem_of(history)
    windows = Logs(problem, Sales(problem), offset=0).windows(np.array([0]), np.array([35]))
    ahead = (windows.seasons * windows.scale)[0, :, PAST_MONTHS:][:, :4].exp().numpy()
    assert ahead[OWN] == pytest.approx([1, 3, 1, 1], rel=0.01)
    assert ahead[ALL_YEARS + OWN, 1] == pytest.approx(3 ** (1 / (1 + 0.7 + 0.49)), rel=0.01)
    assert ahead[CLASS] == pytest.approx(1, rel=0.01)
