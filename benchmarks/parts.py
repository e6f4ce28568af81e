"""What each part of the default forecast contributes, by switching it off.

python benchmarks/parts.py BENCHMARK [--shelf DIR]

BENCHMARK is the folder with protocol.py and panels/. Figures are WQL over the best peer's.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from panels import countries, first_run, options, read_panel
from tabulate import tabulate

from pharma_batch.forecasting import calibration, combine, origins
from pharma_batch.forecasting.blend import Blend
from pharma_batch.models.registry import DEFAULT_MODELS
from pharma_batch.months import month_of
from pharma_batch.outlook import DECILES
from pharma_batch.panel import PATTERNS, positions
from pharma_batch.settings import Settings
from pharma_batch.structure.shared import estimate_structure


def structure_without(*names: str) -> AbstractContextManager:
    def estimate(*arguments):
        found = estimate_structure(*arguments)
        return replace(found, **{name: np.ones_like(found.season) for name in names})

    return patch.object(origins, "estimate_structure", estimate)


def equal_weights() -> AbstractContextManager:
    def learn(evidence, names, horizon):
        return Blend(np.full((len(PATTERNS), horizon, len(names)), 1 / len(names)))

    return patch.object(combine, "learn_blend", learn)


def uncalibrated() -> AbstractContextManager:
    return patch.object(calibration.Calibration, "apply", lambda self, blended: blended.quantiles)


def without(member: str) -> str:
    return ",".join(name for name in DEFAULT_MODELS if name != member)


NOT_CALENDAR = ("season", "market_noise")
# A changed structure must not share the kept fits, whose digests know nothing of the change.
VARIANTS: list[tuple[str, str, Callable[[], AbstractContextManager], bool]] = [
    ("`ets`, no structure", "ets", lambda: structure_without("calendar", *NOT_CALENDAR), False),
    ("`ets`, calendar", "ets", lambda: structure_without(*NOT_CALENDAR), False),
    ("`ets`, all structure", "ets", nullcontext, True),
    ("`panel_net` alone", "panel_net", nullcontext, True),
    ("Default without `panel_net`", without("panel_net"), nullcontext, True),
    ("Default without `season_net`", without("season_net"), nullcontext, True),
    ("Default, equal weights", "default", equal_weights, True),
    ("Default, uncalibrated", "default", uncalibrated, True),
    ("Default", "default", nullcontext, True),
]  # fmt: skip


def main(scratch: Path) -> None:
    parser = options(__doc__)
    parser.add_argument("benchmark", type=Path)
    arguments = parser.parse_args()
    sys.path.append(str(arguments.benchmark))
    protocol, panels = import_module("protocol"), arguments.benchmark / "panels"
    peers = pl.read_csv(panels / "peers.csv")
    rows: dict[str, list[np.ndarray]] = {label: [] for label, *_ in VARIANTS}
    for name, country in countries(panels).items():
        facts, windows = read_panel(panels / name), list(protocol.windows(panels / name))
        for label, models, switch, shares_fits in VARIANTS:
            settings = Settings(
                forecast={"models": models, "horizon": protocol.HORIZON},
                calendar={"country": country},
                operations={"workers": arguments.workers},
            )
            shelf, scores = (arguments.shelf or scratch) if shares_fits else None, []
            for window in windows:
                with switch():
                    known = facts.at(month_of(window.past_months[-1]))
                    outlook = first_run(known, settings, shelf)[1].outlook
                deciles = outlook.quantiles[positions(window.keys, outlook.keys)][..., DECILES]
                score = protocol.metrics(window, deciles)
                scores.append(
                    [score["wql"] / peers.filter(panel=name)["wql"].min(), score["cover_80"]]
                )
            rows[label].append(np.mean(scores, axis=0))
    table = []
    for label, scores in rows.items():
        ratios, covered = np.transpose(scores)
        cover = f"{covered.min():.0%} to {covered.max():.0%}"
        table.append([label, *ratios, np.exp(np.log(ratios).mean()), cover])
    print(tabulate(table, ["", *countries(panels), "Mean", "80% covers"], "github", floatfmt=".3f"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
