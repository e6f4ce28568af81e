"""How often reorder points for a 95% service level covered lead-time demand on the real panels."""

from pathlib import Path

import numpy as np
import polars as pl
from panels import countries, first_run, options, read_panel, run_settings

from pharma_batch.demand.build import build_demand
from pharma_batch.demand.known_future import apply_known_future
from pharma_batch.facts import Facts
from pharma_batch.monitoring.errors import correlations_by_pattern
from pharma_batch.planning.lead_time import month_starts
from pharma_batch.planning.stock import stock_tables
from pharma_batch.settings import Settings

LEAD_MONTHS = (1, 2, 3)


def replay(facts: Facts, settings: Settings, shelf: Path | None, origins: int) -> pl.DataFrame:
    """A row for each series, origin and lead time. Origins are three months apart."""
    sold, rows = build_demand(facts).sold, []
    for origin in range(facts.as_of - 3 * origins, facts.as_of, 3):
        known = facts.at(origin)
        demand, forecasts = first_run(known, settings, shelf)
        outlook = apply_known_future(forecasts.outlook, demand, known)
        correlations = correlations_by_pattern(forecasts.past, demand.panel)
        regular = (sold.window(outlook.keys, origin - 11, 12) > 0).all(axis=1)
        for months in LEAD_MONTHS:
            days = month_starts(origin, months)[-1]
            planning = settings.planning.model_copy(update={"lead_time_days": days})
            plan = stock_tables(outlook, correlations, known, planning)["stock_plan"]
            actual = np.nansum(sold.window(plan, origin + 1, months), axis=1)
            covered = actual <= plan["reorder_point"].to_numpy()
            rows.append(pl.DataFrame({"months": months, "covered": covered, "regular": regular}))
    return pl.concat(rows)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("panels", type=Path)
    parser.add_argument("--origins", type=int, default=4)
    arguments = parser.parse_args()
    print("| Panel | 1 month | 2 months | 3 months | Regular sellers |\n|---|---|---|---|---|")
    for name, country in countries(arguments.panels).items():
        facts, settings = read_panel(arguments.panels / name), run_settings(arguments, country)
        cells = replay(facts, settings, arguments.shelf, arguments.origins)
        parts = [*(cells.filter(months=months) for months in LEAD_MONTHS), cells.filter("regular")]
        print(f"| {name} |", *(f"{part['covered'].mean():.1%} |" for part in parts), flush=True)


if __name__ == "__main__":
    main()
