"""Forecasts, their drivers, scores and graphs as published tables."""

import numpy as np
import polars as pl

from pharma_batch.arrays import Floats
from pharma_batch.forecasting.combine import Combination
from pharma_batch.forecasting.drivers import forecast_drivers
from pharma_batch.forecasting.evidence import Evidence
from pharma_batch.forecasting.origins import Origin
from pharma_batch.forecasting.result import Forecasts
from pharma_batch.metrics import covers, quantile_loss
from pharma_batch.months import Month, first_day
from pharma_batch.outlook import BANDS, LEVELS, MEDIAN, Outlook
from pharma_batch.panel import KEY, PATTERNS, long_frame


def forecast_tables(forecasts: Forecasts, outlook: Outlook) -> dict[str, pl.DataFrame]:
    """`outlook` is the final one, with events and launches."""
    tables = {
        "forecasts": point_table(outlook),
        "forecast_quantiles": quantile_table(outlook),
        "forecast_drivers": _driver_table(forecasts, outlook),
        "model_scores": forecasts.model_scores,
        "graph_edges": forecasts.graph_edges,
        "graph_cliques": forecasts.graph_cliques,
    }
    return {name: dated(table, outlook.origin) for name, table in tables.items()}


def dated(table: pl.DataFrame, as_of: Month) -> pl.DataFrame:
    return table.select(pl.lit(first_day(as_of)).alias("as_of_month"), pl.all())


def point_table(outlook: Outlook) -> pl.DataFrame:
    series = np.repeat(np.arange(len(outlook.mean)), outlook.horizon)
    bounds = {
        f"{side}_{band}": outlook.quantiles[..., place]
        for band, places in BANDS.items()
        for side, place in zip(("lower", "upper"), places, strict=True)
    }
    return long_frame(
        outlook.keys,
        outlook.origin + 1,
        horizon=np.broadcast_to(np.arange(1, outlook.horizon + 1), outlook.mean.shape),
        forecast=outlook.mean,
        median=outlook.quantiles[..., MEDIAN],
        **bounds,
    ).with_columns(
        method=pl.Series(outlook.method, dtype=pl.String).gather(series),
        demand_pattern=pl.Series(outlook.pattern, dtype=pl.String).gather(series),
    )


def quantile_table(outlook: Outlook) -> pl.DataFrame:
    cells = long_frame(outlook.keys, outlook.origin + 1, mean=outlook.mean).drop("mean")
    rows = cells.join(pl.DataFrame({"level": LEVELS}), how="cross", maintain_order="left_right")
    return rows.with_columns(quantity=outlook.quantiles.ravel())


def _driver_table(forecasts: Forecasts, outlook: Outlook) -> pl.DataFrame:
    wide = long_frame(outlook.keys, outlook.origin + 1, **forecast_drivers(forecasts, outlook))
    return wide.unpivot(index=[*KEY, "month"], variable_name="driver", value_name="contribution")


def edge_table(origin: Origin) -> pl.DataFrame:
    keys, graphs = origin.keys.select(KEY), origin.problem.graphs
    related = keys.rename({name: f"related_{name}" for name in KEY})
    return pl.concat(
        keys[edges.source]
        .hstack(related[edges.target])
        .with_columns(
            kind=pl.Series(edges.kind, dtype=pl.String),
            weight=pl.Series(edges.weight, dtype=pl.Float64),
        )
        for edges in (graphs.correlation, graphs.knowledge)
    )


def clique_table(origin: Origin) -> pl.DataFrame:
    graphs = origin.problem.graphs
    members = origin.keys.select(KEY)[graphs.clique_member]
    return members.with_columns(clique_id=pl.Series(graphs.clique_id, dtype=pl.Int64))


def score_table(evidence: Evidence, combination: Combination) -> pl.DataFrame:
    """Each member's weight, and its errors at past origins, by demand pattern and horizon."""
    weights = combination.blend.weights * combination.chosen
    weights = weights / weights.sum(axis=2, keepdims=True)
    pattern, step = np.indices(weights.shape[:2]).reshape(2, -1)
    group = ["demand_pattern", "horizon"]
    naive_loss = _naive_loss(evidence, combination.names)
    tables = []
    for member in np.flatnonzero(combination.chosen):
        cells = evidence.where(evidence.served[:, member])
        quantiles, size = cells.quantiles[:, member], cells.represents
        totals = pl.DataFrame(
            {
                "demand_pattern": pl.Series(cells.pattern, dtype=pl.String),
                "horizon": cells.step,
                "actual": size * cells.actual,
                "loss": size * quantile_loss(cells.actual, quantiles),
                "naive_loss": size * naive_loss[evidence.served[:, member]],
                "error": size * (cells.mean[:, member] - cells.actual),
                "inside": size * covers(cells.actual, *quantiles[:, BANDS[80]].T),
                "size": size,
            },
            nan_to_null=True,
        )
        demand = pl.when(pl.col("actual").sum() > 0).then(pl.col("actual").sum())
        scores = totals.group_by(group).agg(
            scored_months=pl.len().cast(pl.Int64),
            quantile_loss=(pl.col("loss").sum() / demand).round(6),
            value_added=pl.when(pl.col("naive_loss").count() > 0).then(
                ((pl.col("naive_loss") - pl.col("loss")).sum() / demand).round(6)
            ),
            bias=(pl.col("error").sum() / demand).round(6),
            coverage_80=(pl.col("inside").sum() / pl.col("size").sum()).round(6),
        )
        rows = pl.DataFrame(
            {
                "method": combination.names[member],
                "demand_pattern": PATTERNS[pattern],
                "horizon": step + 1,
                "weight": weights[..., member].ravel(),
            }
        )
        tables.append(rows.join(scores, on=group, how="left", maintain_order="left"))
    return pl.concat(tables).with_columns(pl.col("scored_months").fill_null(0))


def _naive_loss(evidence: Evidence, names: list[str]) -> Floats:
    if "seasonal_naive" not in names:
        return np.full(len(evidence.actual), np.nan)
    naive = names.index("seasonal_naive")
    loss = quantile_loss(evidence.actual, evidence.quantiles[:, naive])
    return np.where(evidence.served[:, naive], loss, np.nan)
