"""Drift alerts: known events in England, ordinary months, and planted shifts."""

from pathlib import Path

import numpy as np
import polars as pl
from panels import countries, first_run, options, read_panel, run_settings, sales_rows

from pharma_batch.demand.known_future import apply_known_future
from pharma_batch.facts import Facts
from pharma_batch.monitoring.alerts import drift_alerts
from pharma_batch.months import parse_month
from pharma_batch.settings import Settings
from pharma_batch.warehouse.tables import empty_table

KNOWN_EVENTS = {
    "2022-12": ("0501011P0", "up"),  # penicillin V, in an outbreak of group A streptococcus
    "2023-10": ("0404000U0", "down"),  # lisdexamfetamine, in short supply
    "2024-03": ("0601023AZ", "up"),  # tirzepatide, newly launched
}
PLANTED_SERIES, PLANTED_SHARE, PLANTED_DEVIATIONS = 1000, 0.1, 4
NO_ALERTS = empty_table("drift_alerts")
PARTS = ("england", "ordinary", "planted")


def alerts_of(
    facts: Facts, settings: Settings, shelf: Path | None, earlier: pl.DataFrame = NO_ALERTS
) -> tuple[pl.DataFrame, int]:
    """A run's alerts, and its number of series."""
    demand, forecasts = first_run(facts, settings, shelf)
    outlook = apply_known_future(forecasts.outlook, demand, facts)
    alerts = drift_alerts(facts, demand, forecasts, outlook, earlier)
    return alerts, outlook.keys.height


def england(facts: Facts, settings: Settings, shelf: Path | None) -> None:
    for month, (sku, direction) in KNOWN_EVENTS.items():
        alerts, series = alerts_of(facts.at(parse_month(month)), settings, shelf)
        print(f"{month}: {alerts.height} alerts on {series} series")
        wanted = (pl.col("sku") == sku) & (pl.col("direction") == direction)
        for alert in alerts.filter(wanted | (pl.col("rank") <= 10)).iter_rows(named=True):
            mark = "*" if alert["sku"] == sku else " "
            print(f" {mark}{alert['rank']:>3} {alert['kind']:<13} {alert['message']}")


def ordinary(name: str, facts: Facts, settings: Settings, shelf: Path | None, months: int) -> None:
    """The panel's last months in turn. In the first, as in any first run, every alert is new."""
    alerts, shares = NO_ALERTS, []
    for month in range(facts.as_of - months, facts.as_of + 1):
        alerts, series = alerts_of(facts.at(month), settings, shelf, alerts)
        new = alerts.drop_nulls("sku").filter(state="new")
        shares.append(f"{new.n_unique(['sku', 'location']) / series:.1%}")
    print(f"{name}: series with a new alert: {shares[0]} on a first run, then", *shares[1:])


def planted(settings: Settings, shelf: Path | None, first_shifted: int) -> None:
    """Generated seasonal series, a tenth of which step up or down in month `first_shifted`."""
    random = np.random.default_rng(first_shifted)
    shape, month = (PLANTED_SERIES, 1), np.arange(first_shifted + 2)
    level = np.exp(random.normal(6, 1, shape))
    deviation = level * random.uniform(0.03, 0.15, shape)
    season = 1 + random.uniform(0, 0.2, shape) * np.cos(month * np.pi / 6)
    side = random.choice([-1, 1], shape) * (random.random(shape) < PLANTED_SHARE)
    noise = random.normal(size=season.shape) + PLANTED_DEVIATIONS * side * (month >= first_shifted)
    first_month = parse_month("2021-01")
    sales = sales_rows((level * season + deviation * noise).clip(0).round(), first_month)
    found = np.zeros(PLANTED_SERIES, dtype=bool)
    for as_of in first_month + month[-2:]:
        facts = Facts(int(as_of), sales).at(int(as_of))
        alerts = alerts_of(facts, settings, shelf)[0].drop_nulls("sku")
        rows = alerts["sku"].cast(int).to_numpy()
        sides = np.where(alerts["direction"] == "up", 1, -1)
        found[rows[sides == side[rows, 0]]] = True
    shifted = side[:, 0] != 0
    print(
        f"planted after {first_shifted} months: {found[shifted].mean():.1%} of {shifted.sum()} "
        f"found; {(~shifted[rows]).sum() / (~shifted).sum():.1%} of the others alerted"
    )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("panels", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--months", type=int, default=3, help="ordinary months of each panel")
    arguments = parser.parse_args()
    for name, country in countries(arguments.panels).items():
        facts, settings = read_panel(arguments.panels / name), run_settings(arguments, country)
        if name == "england" and "england" in arguments.parts:
            england(facts, settings, arguments.shelf)
        if "ordinary" in arguments.parts:
            ordinary(name, facts, settings, arguments.shelf, arguments.months)
    if "planted" in arguments.parts:
        for first_shifted in (36, 37, 38):  # each place in a quarter
            planted(run_settings(arguments), arguments.shelf, first_shifted)


if __name__ == "__main__":
    main()
