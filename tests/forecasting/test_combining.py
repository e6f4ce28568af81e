import numpy as np
import pytest
import shap
from scipy.special import ndtri

from pharma_batch.forecasting.blend import learn_blend
from pharma_batch.forecasting.calibration import Blended, learn_calibration
from pharma_batch.forecasting.drivers import shapley_values
from pharma_batch.forecasting.evidence import Evidence
from pharma_batch.forecasting.members import checked
from pharma_batch.models.contract import Prediction
from pharma_batch.outlook import LEVELS
from pharma_batch.panel import PATTERNS
from tests.models.generated_problems import problem_of

SMOOTH = PATTERNS.tolist().index("smooth")


def evidence_of(cells, biases, claimed=10.0, origins=6):
    """Demand is 100 with a deviation of 10; each member is off by its bias."""
    random = np.random.default_rng(0)
    mean = np.tile(100.0 + np.array(biases), (cells, 1))
    return Evidence(
        origin=24000 + 3 * random.integers(origins, size=cells),
        step=random.integers(1, 4, size=cells),
        pattern=np.full(cells, "smooth"),
        actual=random.normal(100, 10, cells),
        represents=np.ones(cells),
        relevance=np.ones(cells),
        market_noise=np.zeros(cells),
        season=np.zeros(cells),
        change=np.full(cells, 10.0),
        served=np.ones(mean.shape, dtype=bool),
        mean=mean,
        quantiles=mean[..., None] + claimed * ndtri(LEVELS),
    )


def weight_of_the_unbiased(cells, origins=6):
    evidence = evidence_of(cells, [0, 10], origins=origins)
    return learn_blend(evidence, ["ets", "arima"], 3).weights[SMOOTH, 1, 0]


def test_the_better_member_gains_weight_as_the_evidence_grows():
    assert weight_of_the_unbiased(0) == 0.5
    assert 0.5 < weight_of_the_unbiased(10, origins=1) < 0.62
    assert weight_of_the_unbiased(5000) > 0.75


def calibrated_levels(deviation, claimed=10.0, month=0, disagreement=0.0):
    """Whether each of 8,000 outcomes with that deviation fell under each calibrated quantile."""
    cells = evidence_of(8000, [0], claimed)
    actual = 100 + (cells.actual - 100) * deviation / 10
    blended = Blended(
        cells.quantiles[:, 0],
        disagreement + np.zeros(8000),
        *(cells.pattern, cells.step, month + 0 * cells.step, cells.market_noise, cells.season),
    )
    calibration = learn_calibration(blended, actual, cells.relevance, cells.trust)
    return actual[:, None] < calibration.apply(blended)


@pytest.mark.parametrize("claimed", [5, 10, 20])
def test_calibration_finds_the_true_spread(claimed):
    assert calibrated_levels(10, claimed).mean(axis=0) == pytest.approx(LEVELS, abs=0.025)


def test_intervals_widen_at_a_time_of_year_that_has_been_hard_to_forecast():
    winter = np.arange(8000) % 2 == 0
    below = calibrated_levels(np.where(winter, 14, 7), month=np.where(winter, 0, 6))
    for half in (winter, ~winter):
        assert (below[half, 10] & ~below[half, 2]).mean() == pytest.approx(0.8, abs=0.05)


def test_intervals_widen_where_members_disagree():
    disputed = np.arange(8000) % 2 == 0
    below = calibrated_levels(np.where(disputed, 20, 10), disagreement=15.0 * disputed)
    for half in (disputed, ~disputed):
        assert (below[half, 10] & ~below[half, 2]).mean() == pytest.approx(0.8, abs=0.03)


def test_shapley_values_match_shaps_exact_explainer():
    def model(on):
        return (3 + 2 * on[..., 0] - on[..., 1]) * 1.4 ** on[..., 2] * 0.9 ** on[..., 3]

    players = list("abcd")
    found = shapley_values(lambda on: model(np.isin(players, list(on))[None] * 1.0), players)
    expected = shap.ExactExplainer(model, np.zeros((1, 4)))(np.ones((1, 4))).values[0]
    assert [found[player][0] for player in players] == pytest.approx(expected)


def test_unsound_series_are_dropped_and_the_rest_put_in_order():
    problem = problem_of(np.full((4, 8), 10.0), horizon=2)
    mean, quantiles = np.full((4, 2), 10.0), np.tile(np.linspace(20, -2, 13), (4, 2, 1))
    mean[0, 1], quantiles[1, 0, 3], quantiles[2, 1, 0] = np.inf, np.nan, 1e6
    result = checked(Prediction(mean, quantiles), problem)
    assert np.isnan(result.mean[:3]).all()
    assert result.quantiles[3, 0] == pytest.approx(np.linspace(-2, 20, 13).clip(0))
    with pytest.raises(ValueError, match="expected"):
        checked(Prediction(mean[:2], quantiles[:2]), problem)
