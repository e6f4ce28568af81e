"""Amazon's pretrained Chronos-2, given the shared season as a hint that it may overrule."""

from functools import cache

import numpy as np
import torch
from chronos import BaseChronosPipeline

from pharma_batch.arrays import Floats
from pharma_batch.errors import UserError
from pharma_batch.models.contract import Prediction, Problem
from pharma_batch.models.own_season import demand_in_season, out_of_season
from pharma_batch.models.spread import bounded_tail, mean_of_quantiles
from pharma_batch.outlook import LEVELS

GROUP_SERIES = 50  # forecast jointly, so that they learn from each other


def forecast(problem: Problem) -> Prediction:
    torch.set_num_threads(1)
    order = np.argsort(problem.groups[problem.rows, 1], kind="stable")  # classes stay together
    rows, months = problem.rows[order], problem.history.shape[1]
    demand = demand_in_season(problem)
    roots = np.sqrt(demand[rows])  # so that one lump does not set the scale
    seasons = problem.season[rows].astype(np.float32)
    series, _ = _pipeline(problem.pretrained).predict_quantiles(
        [
            {
                "target": history,
                "past_covariates": {"season": season[:months]},
                "future_covariates": {"season": season[months:]},
            }
            for history, season in zip(roots.astype(np.float32), seasons, strict=True)
        ],
        prediction_length=problem.horizon,
        quantile_levels=LEVELS.tolist(),
        cross_learning=True,
        batch_size=2 * GROUP_SERIES,  # a covariate counts as a series
    )
    quantiles = np.sort(torch.cat(series).numpy().clip(0), axis=-1)[np.argsort(order)] ** 2
    return out_of_season(Prediction(_mean(quantiles, demand[problem.rows]), quantiles), problem)


def _mean(quantiles: Floats, demand: Floats) -> Floats:
    """On lumpy demand the model's far tail is much too long to take a mean from as it is."""
    bounded = bounded_tail(quantiles, demand, peaks=1)
    exponential = 2 * bounded[..., -2] - bounded[..., -3]  # each last level halves the chance left
    bounded[..., -1] = np.minimum(bounded[..., -1], exponential)
    return mean_of_quantiles(bounded)


@cache
def _pipeline(source: str) -> BaseChronosPipeline:
    try:
        return BaseChronosPipeline.from_pretrained(source, device_map="cpu")
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load Chronos-2 from {source!r}: {error}\n"
            "Set forecast.chronos_model to a folder that holds the model."
        ) from None
