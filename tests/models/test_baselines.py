import numpy as np
import pytest
from scipy import stats
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.holtwinters import Holt

from pharma_batch.errors import UserError
from pharma_batch.forecasting.members import predict
from pharma_batch.models import arima, ets
from pharma_batch.models.registry import DEFAULT_MODELS, resolve_models
from pharma_batch.models.spread import mean_of_quantiles
from pharma_batch.outlook import LEVELS, MEDIAN
from tests.models.generated_problems import problem_of, wandering


def test_smoothing_matches_statsmodels():
    history = wandering(1, 30)
    level, trend, _ = ets.smooth(history, np.array([0.4]), np.array([0.4 * 0.15]))
    start = {"initial_level": history[0, :3].mean(), "initial_trend": 0}
    reference = Holt(history[0], damped_trend=True, initialization_method="known", **start).fit(
        smoothing_level=0.4, smoothing_trend=0.15, damping_trend=ets.DAMPING, optimized=False
    )
    assert (level + ets.DAMPING * trend)[0] == pytest.approx(reference.forecast(1))


@pytest.mark.parametrize("differenced", [0, 1])
def test_arima_forecasts_match_statsmodels(differenced):
    history = wandering(1, 50)
    history[0, :5] = np.nan
    constant = [0.0] if differenced else [400.0]
    reference = ARIMA(history[0, 5:], order=(1, differenced, 1))
    reference = reference.filter([*constant[differenced:], 0.4, -0.6, 1.0]).forecast(4)
    ar, order, ma = np.array([[0.4], [differenced], [-0.6]])
    _, paths = arima.run_filter(history, ar, order, ma, np.array([constant]), 4)
    assert paths.ravel() == pytest.approx(reference, rel=1e-5)


@pytest.mark.parametrize("model", ["ets", "arima"])
def test_a_trend_is_carried_on_and_a_short_series_is_left(model):
    history = np.tile(100.0 + 5 * np.arange(30), (2, 1)) + np.random.default_rng(0).normal(size=30)
    history[1, :-3] = np.nan
    mean = predict(model, problem_of(history, horizon=3)).mean
    assert mean[0] == pytest.approx([250, 255, 260], rel=0.03)
    assert np.isnan(mean[1]).all()


@pytest.mark.parametrize("model", ["recent_average", "panel_net"])
def test_a_slow_mover_has_a_median_of_zero_but_not_a_mean_of_zero(model):
    history = 10.0 * (np.random.default_rng(0).random((200, 36)) < 0.2)
    history[:, [0, -9]] = 10
    prediction = predict(model, problem_of(history))
    assert np.median(prediction.quantiles[..., MEDIAN]) == pytest.approx(0, abs=0.25)
    assert prediction.mean.mean() == pytest.approx(2.2, rel=0.25)


@pytest.mark.parametrize("shape", [stats.norm(50, 5), stats.gamma(2), stats.lognorm(0.7)])
def test_mean_of_quantiles_is_the_distributions_mean(shape):
    assert mean_of_quantiles(shape.ppf(LEVELS)) == pytest.approx(shape.mean(), rel=0.02)


def test_default_names_the_default_set_and_a_misspelling_lists_the_choices():
    assert set(resolve_models(["default", "arima"])) == {*DEFAULT_MODELS, "arima"}
    with pytest.raises(UserError, match=r"'svr'.*svr_dnn"):
        resolve_models(["svr"])
