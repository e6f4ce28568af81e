"""Shapley values of both stages of one series' `svr_dnn`, in next month's units."""

from dataclasses import dataclass

import numpy as np
import shap

from pharma_batch.arrays import Floats
from pharma_batch.models.contract import Problem
from pharma_batch.models.svr_dnn.hybrid import fit_hybrid
from pharma_batch.models.svr_dnn.lessons import CALENDAR_INPUTS, Stage
from pharma_batch.models.svr_dnn.tuning import Recipe, tune

LAG_INPUTS = ("last month", "2 months ago", "3 months ago")


@dataclass(frozen=True)
class Attribution:
    """Each stage has a row for every training month, and then one for the month to forecast."""

    level: float  # before the season and the calendar
    effect: float
    stages: dict[str, shap.Explanation]
    forecast: float


def attribute(problem: Problem, row: int) -> Attribution:
    recipe = tune(problem, Recipe(lags=len(LAG_INPUTS)))
    hybrid = fit_hybrid(problem, np.array([row]), recipe)
    lessons = hybrid.lessons
    effect = float(problem.effect[row, problem.history.shape[1]])
    unit = lessons.anchor.scale[0, -1] * effect
    training = (lessons.inputs * lessons.span + lessons.lowest)[lessons.usable]
    cases = np.vstack([training, hybrid.coming[0, 0]])
    shown = cases * np.r_[[unit] * len(LAG_INPUTS), [1] * len(CALENDAR_INPUTS)]
    names = [*(f"{lag} vs level" for lag in LAG_INPUTS), *CALENDAR_INPUTS]

    def explained(stage: Stage) -> shap.Explanation:
        def in_units(inputs: Floats) -> Floats:
            return unit * stage(lessons.scaled(inputs[None]))[0]

        # With so few inputs every coalition is tried, so the values are exact.
        explainer = shap.KernelExplainer(in_units, training)
        values = explainer.shap_values(cases, l1_reg=False, silent=True)
        usual = np.full(len(cases), explainer.expected_value)
        return shap.Explanation(values, usual, shown.round(2), feature_names=names)

    return Attribution(
        level=float(lessons.anchor.level[0, -1]),
        effect=effect,
        stages={
            "SVR baseline": explained(hybrid.baseline),
            "Residual network": explained(hybrid.residual),
        },
        forecast=float(hybrid.forecast()[0, 0] * effect),
    )


def describe(attribution: Attribution, heading: str) -> str:
    """The forecast as a sum, and each stage's part of it input by input."""
    stages = {name: stage[-1] for name, stage in attribution.stages.items()}
    totals = {name: stage.base_values + stage.values.sum() for name, stage in stages.items()}
    parts = {"Season and working days": attribution.level * (attribution.effect - 1), **totals}
    if attribution.forecast == 0:
        parts["Raised to zero"] = -attribution.level - sum(parts.values())
    baseline, residual = stages.values()
    inputs = zip(
        baseline.feature_names, baseline.data, baseline.values, residual.values, strict=True
    )
    return "\n".join(
        [
            f"{heading}: svr_dnn forecasts {attribution.forecast:,.2f} units.",
            "",
            f"{'Recent level':<24}{attribution.level:>16,.2f}",
            *(f"{name:<24}{part:>+16,.2f}" for name, part in parts.items()),
            "",
            f"{'Input':<24}{'Value':>16}" + "".join(f"{name:>18}" for name in stages),
            f"{'(a usual month)':<40}"
            + "".join(f"{s.base_values:>+18,.2f}" for s in stages.values()),
            *(f"{name:<24}{x:>16,.2f}{svr:>+18,.2f}{net:>+18,.2f}" for name, x, svr, net in inputs),
            "",
            "This is svr_dnn alone, for a month without a rare large order. The table",
            "forecast_drivers explains the published forecast, which also holds the other methods,",
            "the calibration and any planned events.",
        ]
    )
