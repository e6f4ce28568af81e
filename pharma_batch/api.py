"""Forecasts and backtests from a data frame, by the steps of a run but with no warehouse."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import polars as pl

from pharma_batch.demand.known_future import apply_known_future
from pharma_batch.errors import UserError
from pharma_batch.facts import SIDE_FILES, Facts
from pharma_batch.forecasting.shelf import MemoryShelf
from pharma_batch.forecasting.tables import dated, point_table
from pharma_batch.months import parse_month
from pharma_batch.pipeline import backtest as backtesting
from pharma_batch.pipeline.forecast import assemble, check_settings, fit_all, plan
from pharma_batch.pipeline.intake import frame_facts
from pharma_batch.settings import Settings, load_settings

if TYPE_CHECKING:
    import pandas as pd

Frame = TypeVar("Frame", pl.DataFrame, "pd.DataFrame")
SideFiles: TypeAlias = Mapping[str, "pl.DataFrame | pd.DataFrame"]


def _quiet(message: str) -> None:
    pass


def forecast(
    sales: Frame,
    *,
    horizon: int | None = None,
    month: str | None = None,
    country: str | None = None,
    models: Sequence[str] | None = None,
    side_files: SideFiles | None = None,
    settings: dict[str, Any] | None = None,
    progress: Callable[[str], None] = _quiet,
) -> Frame:
    """The forecast that `pharma-batch run` would publish, in the same kind of frame as `sales`.

    sales: invoice lines or monthly totals; sku, month and quantity are enough.
    horizon: months to forecast; 12 by default.
    month: the last month to use, such as "2024-06"; by default the last closed one.
    country: whose holidays apply, such as "GB-ENG".
    models: the methods to blend, such as ["svr_dnn", "ets"].
    side_files: frames by name, such as {"products": products}.
    settings: any other setting, nested as in pharma-batch.toml.
    progress: is handed each progress message; try `print`.
    """
    chosen = _settings(horizon, country, models, settings)
    facts, shelf = _facts(sales, side_files, month, chosen), MemoryShelf()
    planned = plan(facts, chosen, shelf)
    fit_all(planned.missing, shelf, chosen.operations.workers, progress)
    outlook = apply_known_future(assemble(planned, shelf).outlook, planned.demand, facts)
    return _like(sales, dated(point_table(outlook), outlook.origin))


def backtest(
    sales: Frame,
    *,
    origins: int = backtesting.ORIGINS,
    studies: Sequence[str] = (),
    horizon: int | None = None,
    month: str | None = None,
    country: str | None = None,
    models: Sequence[str] | None = None,
    side_files: SideFiles | None = None,
    settings: dict[str, Any] | None = None,
    progress: Callable[[str], None] = _quiet,
) -> dict[str, Frame]:
    """The `scores` and `comparisons` of `pharma-batch backtest`.

    origins: how many past months to forecast from.
    studies: any of "ablations", "lags" and "noise".
    The other arguments are those of `forecast`.
    """
    chosen = _settings(horizon, country, models, settings)
    tables = backtesting.backtest(
        _facts(sales, side_files, month, chosen),
        chosen,
        MemoryShelf(),
        origins=origins,
        studies=[studies] if isinstance(studies, str) else studies,
        progress=progress,
    )
    return {name: _like(sales, table) for name, table in tables.items()}


def _settings(
    horizon: int | None,
    country: str | None,
    models: Sequence[str] | None,
    others: dict[str, Any] | None,
) -> Settings:
    flags = dict(others or {})
    names = models if models is None or isinstance(models, str) else list(models)
    for section, name, value in (
        ("forecast", "horizon", horizon),
        ("forecast", "models", names),
        ("calendar", "country", country),
    ):
        if value is not None:
            flags[section] = flags.get(section, {}) | {name: value}
    # A pharma-batch.toml that happens to lie in the notebook's folder describes other data.
    settings = load_settings(Path(os.devnull), flags)
    check_settings(settings)
    return settings


def _facts(
    sales: Frame, side_files: SideFiles | None, month: str | None, settings: Settings
) -> Facts:
    sides = {name: _polars(name, frame) for name, frame in (side_files or {}).items()}
    if unknown := sorted(set(sides) - set(SIDE_FILES)):
        raise UserError(
            f"There is no side file {unknown[0]!r}. Choose from: {', '.join(SIDE_FILES)}."
        )
    as_of = None if month is None else parse_month(str(month))
    return frame_facts(_polars("sales", sales), settings, as_of, sides)


def _polars(name: str, frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"{name} must be a polars or pandas DataFrame, not {type(frame).__name__}.")
    # A groupby or pivot leaves its keys in the index.
    keys = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(keys).rename(columns=str)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise UserError(f"{name} has two columns named {repeated[0]!r}. Drop or rename one.")
    # Arrow has no type for periods or mixed objects; as text they are parsed like a file's cells.
    loose = [
        column
        for column, kind in frame.dtypes.items()
        if pd.api.types.is_object_dtype(kind) or isinstance(kind, pd.PeriodDtype)
    ]
    return pl.from_pandas(frame.astype(dict.fromkeys(loose, "string")))


def _like(sales: Frame, table: pl.DataFrame) -> Frame:
    return table if isinstance(sales, pl.DataFrame) else table.to_pandas()
