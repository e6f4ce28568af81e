"""For each series, a support vector regression and a network on its residuals."""

from functools import partial

import numpy as np

from pharma_batch.models.anchor import learnable, recent
from pharma_batch.models.contract import Prediction, Problem
from pharma_batch.models.spread import with_spread
from pharma_batch.models.svr_dnn.hybrid import fit_hybrid
from pharma_batch.models.svr_dnn.tuning import Recipe, tune


def _forecast(recipe: Recipe, problem: Problem) -> Prediction:
    served = learnable(recent(problem)[problem.rows])
    typical, mean = np.full((2, len(served), problem.horizon), np.nan)
    if served.any():
        hybrid = fit_hybrid(problem, problem.rows[served], tune(problem, recipe))
        typical[served] = hybrid.forecast()
        mean[served] = hybrid.lessons.anchor.expected(typical[served])
    return Prediction(mean, with_spread(problem, typical).quantiles)


forecast = partial(_forecast, Recipe())
svr_alone = partial(_forecast, Recipe(network_trust=0))
network_alone = partial(_forecast, Recipe(svr_trust=0, network_trust=Recipe.svr_trust))
lags_1, lags_2, lags_3, lags_4, lags_5, lags_6 = (
    partial(_forecast, Recipe(lags=lags)) for lags in range(1, 7)
)
