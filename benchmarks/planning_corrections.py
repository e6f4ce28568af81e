"""Forecast error on generated data with known true demand, with and without each correction.

Each scenario distorts a fifth of the series. Both runs see the same sales; one also has the side
file (for returns: sold and returned apart, in place of net totals).
"""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from panels import first_run, options, run_settings, sales_rows

from pharma_batch.demand.known_future import apply_known_future
from pharma_batch.facts import SIDE_FILES, Facts
from pharma_batch.months import first_day, parse_month
from pharma_batch.panel import positions
from pharma_batch.settings import Settings

SERIES, TOUCHED, CLASSES = 300, 60, 10
PAST, FUTURE = 42, 12
FIRST_MONTH = parse_month("2021-01")


def month(column: int) -> date:
    return first_day(FIRST_MONTH + column)


class World:
    """True demand, sales that start out equal to it, and side-file rows that explain the gap."""

    def __init__(self) -> None:
        self.random = random = np.random.default_rng(7)
        classes, time = np.arange(SERIES) % CLASSES, np.arange(PAST + FUTURE)
        peak, swing = random.uniform([0, 0], [12, 0.3], (CLASSES, 2))[classes].T[..., None]
        level = random.normal(5.5, 0.6, CLASSES)[classes] + random.normal(0, 0.5, SERIES)
        wander = random.normal(0, 0.015, (SERIES, len(time))).cumsum(axis=1)
        market = random.normal(0, 0.03, len(time))
        logs = level[:, None] + swing * np.cos((time - peak) * np.pi / 6) + wander + market
        self.true = random.poisson(np.exp(logs + random.normal(0, 0.06, logs.shape))).astype(float)
        self.sold, self.returned = self.true.copy(), np.zeros(logs.shape)
        self.rows: dict[str, list[dict[str, Any]]] = {name: [] for name in SIDE_FILES}
        self.products = [
            {"sku": str(row), "class_code": f"C{classes[row]}"} for row in range(SERIES)
        ]

    def months(self, start: int, stop: int, count: int = 1) -> list[int]:
        return self.random.choice(range(start, stop), count, replace=False).tolist()

    def scale(self, row: int, columns: int | slice, factor: Any) -> None:
        self.true[row, columns] *= factor
        self.sold[row, columns] *= factor

    def event(self, kind: str, row: int, column: int, **more: Any) -> None:
        dates = {"first_month": month(column), "last_month": month(column)}
        self.rows["events"].append({"kind": kind, "sku": str(row)} | dates | more)

    def facts(self, corrected: bool) -> Facts:
        sold, returned = self.sold, self.returned
        side = self.rows | {"products": self.products}
        if not corrected:
            sold, returned = (sold - returned).clip(0), 0 * returned
            side = {"products": [{k: p[k] for k in ("sku", "class_code")} for p in self.products]}
        frames = {name: pl.DataFrame(rows, SIDE_FILES[name]) for name, rows in side.items()}
        as_of = FIRST_MONTH + PAST - 1
        return Facts(as_of, sales_rows(sold.round(), FIRST_MONTH, returned.round()), frames).at(
            as_of
        )


def stockouts(world: World, row: int) -> None:
    for column in world.months(PAST - 18, PAST, 3):
        days = world.random.integers(5, 29)
        world.sold[row, column] *= 1 - days / 30.4
        world.rows["stock"].append({"sku": str(row), "month": month(column), "stockout_days": days})


def returns(world: World, row: int) -> None:
    expired, mistyped = world.months(PAST - 12, PAST, 2)
    world.returned[row, expired] = 0.8 * world.sold[row, expired]
    world.returned[row, mistyped] = 9 * world.sold[row, mistyped]
    world.sold[row, mistyped] *= 10


def recalls(world: World, row: int) -> None:
    (column,) = world.months(PAST - 12, PAST - 1)
    world.sold[row, column : column + 2] *= 0.2
    world.event("recall", row, column, last_month=month(column + 1))


def tenders(world: World, row: int) -> None:
    for column in world.months(PAST - 18, PAST, 2) + world.months(PAST, PAST + FUTURE):
        quantity = round(world.true[row, 0] * world.random.uniform(1, 4))
        world.sold[row, column] += quantity
        world.true[row, column] += quantity
        world.event("tender", row, column, quantity=quantity)


def successors(world: World, row: int) -> None:
    """The first half of the touched series are replaced by the second, in packs twice the size."""
    if row < TOUCHED // 2:
        new, (column,) = row + TOUCHED // 2, world.months(PAST - 6, PAST + 4)
        after = np.arange(PAST + FUTURE) >= column
        world.true[new] = world.sold[new] = world.true[row] * after / 2
        world.scale(row, slice(column, None), 0)
        link = {"old_sku": str(row), "new_sku": str(new), "month": month(column), "factor": 0.5}
        world.rows["successors"].append(link)


def launches(world: World, row: int, named: bool = True) -> None:
    analogue, (column,) = row + TOUCHED, world.months(PAST - 4, PAST + 4)
    size, pace = world.random.lognormal(0, 0.4), world.random.uniform(0.5, 0.85)
    ramp = 1 - pace ** (np.arange(PAST + FUTURE) - column + 1).clip(0)
    world.true[row] = world.sold[row] = world.true[analogue] * size * ramp
    world.products[row] |= {"launch_month": month(column)}
    world.products[row] |= {"analogue_sku": str(analogue)} if named else {}


def launches_by_class(world: World, row: int) -> None:
    launches(world, row, named=False)


def discontinued(world: World, row: int) -> None:
    (column,) = world.months(PAST - 3, PAST + 6)
    world.scale(row, slice(column + 1, None), 0)
    world.products[row] |= {"end_month": month(column)}


def promotions(world: World, row: int) -> None:
    for column in world.months(3, PAST, 4) + world.months(PAST, PAST + FUTURE - 1):
        world.scale(row, column, world.random.lognormal(0.45, 0.15))
        world.scale(row, column + 1, 0.85)
        world.event("promotion", row, column)


def price_rises(world: World, row: int) -> None:
    """Customers buy ahead, and then buy less for good."""
    (column,) = world.months(12, PAST + 8)
    world.scale(row, column - 1, 1.4)
    world.scale(row, slice(column, None), world.random.lognormal(-0.2, 0.05))
    world.event("price_rise", row, column)


def epidemics(world: World, row: int) -> None:
    """Each touches two classes: those of the first two series."""
    if row < 2:
        for column in (10, 25, 35, PAST + 3):
            for member in range(row, SERIES, CLASSES):
                world.scale(member, slice(column, column + 2), 1.5)
            scope = {"sku": None, "class_code": f"C{row}", "last_month": month(column + 1)}
            world.event("epidemic", row, column, **scope)


SCENARIOS: list[Callable[[World, int], None]] = [
    *(stockouts, returns, recalls, tenders, successors, launches, launches_by_class),
    *(discontinued, promotions, price_rises, epidemics),
]


def wape(world: World, facts: Facts, settings: Settings, shelf: Path | None) -> float:
    """Over the series that the scenario changed. One without a forecast counts as forecast at 0."""
    demand, forecasts = first_run(facts, settings, shelf)
    outlook = apply_known_future(forecasts.outlook, demand, facts)
    changed = np.flatnonzero((world.sold != World().sold).any(axis=1))
    rows = positions(pl.DataFrame({"sku": changed.astype(str), "location": "all"}), outlook.keys)
    forecast, true = outlook.mean[rows] * (rows >= 0)[:, None], world.true[changed, PAST:]
    return float(np.abs(forecast - true).sum() / true.sum())


def main() -> None:
    arguments = options(__doc__).parse_args()
    settings = run_settings(arguments)
    print("| Correction | WAPE without | WAPE with |\n|---|---|---|")
    for scenario in SCENARIOS:
        world = World()
        for row in range(TOUCHED):
            scenario(world, row)
        errors = (wape(world, world.facts(on), settings, arguments.shelf) for on in (False, True))
        name = scenario.__name__.replace("_", " ")
        print(f"| {name} |", *(f"{error:.1%} |" for error in errors), flush=True)


if __name__ == "__main__":
    main()
