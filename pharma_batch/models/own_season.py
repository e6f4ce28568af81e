"""For members that find the season themselves: the way out of the shared one, and back in."""

from pharma_batch.arrays import Floats
from pharma_batch.models.contract import Prediction, Problem


def demand_in_season(problem: Problem) -> Floats:
    """(series, months) with only the calendar's effect taken out."""
    months = problem.history.shape[1]
    return problem.history * problem.effect[:, :months] / problem.calendar_effect[:, :months]


def coming_season(problem: Problem) -> Floats:
    """(rows, horizon) what is put back after every member, besides the calendar's effect."""
    future = problem.rows, slice(-problem.horizon, None)
    return problem.effect[future] / problem.calendar_effect[future]


def out_of_season(prediction: Prediction, problem: Problem) -> Prediction:
    shared = coming_season(problem)
    return Prediction(prediction.mean / shared, prediction.quantiles / shared[..., None])
