"""What the benchmarks share: their options, the real panels, and a first run."""

import argparse
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import polars as pl

from pharma_batch.arrays import Floats
from pharma_batch.demand.build import Demand
from pharma_batch.facts import Facts
from pharma_batch.forecasting.result import Forecasts
from pharma_batch.months import Month
from pharma_batch.panel import long_frame
from pharma_batch.pipeline.forecast import assemble, fit_all, plan
from pharma_batch.pipeline.intake import frame_facts
from pharma_batch.settings import Settings
from pharma_batch.warehouse.shelves import FolderShelf


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--models", default="", help="comma-separated (default: the default blend)")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--shelf", type=Path, help="a folder that keeps fits between runs")
    return parser


def run_settings(arguments: argparse.Namespace, country: str = "") -> Settings:
    return Settings.model_validate(
        {
            "forecast": {"models": arguments.models or ()},
            "calendar": {"country": country},
            "operations": {"workers": arguments.workers},
        }
    )


def countries(panels: Path) -> dict[str, str]:
    return tomllib.loads((panels / "countries.toml").read_text())


def read_panel(folder: Path) -> Facts:
    products = pl.read_csv(folder / "products.csv", infer_schema=False)
    sales = pl.read_parquet(folder / "sales.parquet")
    return frame_facts(sales, Settings(), None, {"products": products})


def first_run(facts: Facts, settings: Settings, folder: Path | None) -> tuple[Demand, Forecasts]:
    with tempfile.TemporaryDirectory() as scratch:
        shelf = FolderShelf(folder or Path(scratch))
        planned = plan(facts, settings, shelf)
        fit_all(planned.missing, shelf, settings.operations.workers, lambda _: None)
        return planned.demand, assemble(planned, shelf)


def sales_rows(sold: Floats, first_month: Month, returned: Floats | float = 0.0) -> pl.DataFrame:
    """Generated (series, months) arrays as sales. A series' code is its row number."""
    keys = pl.DataFrame({"sku": np.arange(len(sold)).astype(str), "location": "all"})
    cells = long_frame(keys, first_month, sold=sold, returned=returned + 0 * sold)
    return cells.filter(pl.col("sold") + pl.col("returned") > 0)
