"""The forecasting steps: plan the fits, run those that are missing, and assemble the result."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from pharma_batch.arrays import divide
from pharma_batch.demand.build import Demand, build_demand
from pharma_batch.errors import UserError
from pharma_batch.facts import Facts
from pharma_batch.forecasting import tables
from pharma_batch.forecasting.combine import Combination, learn_combination
from pharma_batch.forecasting.evidence import Members, gather_members, outcomes, pooled
from pharma_batch.forecasting.members import Job, fit, fitted, jobs_for, origin_name
from pharma_batch.forecasting.origins import (
    Origin,
    load_origin,
    origin_digest,
    past_origins,
    prepare_origin,
)
from pharma_batch.forecasting.result import Factors, Forecasts
from pharma_batch.forecasting.shelf import Shelf, pack
from pharma_batch.forecasting.tables import forecast_tables
from pharma_batch.models.registry import FALLBACK, resolve_models
from pharma_batch.months import Month, format_month
from pharma_batch.pipeline.workers import fit_all, started_workers, worker_count
from pharma_batch.settings import Settings
from pharma_batch.structure.calendar import public_holidays

__all__ = ["Job", "fit", "fit_all", "forecast_tables", "started_workers"]

MAX_THREADS = 4  # each holds an origin in memory


@dataclass(frozen=True)
class Plan:
    demand: Demand  # at the as-of month
    models: list[str]  # those that the user chose
    jobs: dict[Month, dict[str, list[Job]]]  # by origin, oldest first, then by member
    missing: list[Job]

    @property
    def problem_name(self) -> str:
        return self.jobs[self.demand.panel.last_month][FALLBACK][0].origin_name

    @property
    def names(self) -> set[str]:
        return {name for job in _each_job(self.jobs) for name in (job.name, job.origin_name)}


def check_settings(settings: Settings) -> None:
    """Refuse an unknown model or country before any slow work."""
    resolve_models(settings.forecast.models)
    public_holidays(settings.calendar.country, range(0))


@threadpool_limits.wrap(1)  # sums come out the same on any number of cores
def plan(facts: Facts, settings: Settings, shelf: Shelf) -> Plan:
    facts = facts.at(facts.as_of)
    demand = build_demand(facts)
    if not demand.panel.live.any():
        raise UserError(
            f"Nothing was sold in the 12 months to {format_month(facts.as_of)}, so there is "
            "nothing to forecast. Check the month, and the sign of the quantities."
        )
    models = resolve_models(settings.forecast.models)

    def shelve(month: Month) -> dict[str, list[Job]]:
        known = facts.at(month)
        panel = demand.panel if month == facts.as_of else build_demand(known).panel
        if not (series := int(panel.live.sum())):
            return {}
        digest = origin_digest(panel, known.side("relations"), settings)
        if not shelf.has(origin_name(digest)):
            origin = prepare_origin(panel, known.side("relations"), settings)
            shelf.write(origin_name(digest), pack(origin))
        return {
            model: jobs_for(model, month, digest, series)
            for model in resolve_models([*models, FALLBACK])
        }

    months = [facts.as_of, *past_origins(facts.as_of, demand.panel.first_month)]
    with ThreadPoolExecutor(min(worker_count(settings.operations.workers), MAX_THREADS)) as threads:
        found = dict(zip(months, threads.map(shelve, months), strict=True))
    jobs = {month: found[month] for month in sorted(found) if found[month]}
    return Plan(demand, models, jobs, [job for job in _each_job(jobs) if not shelf.has(job.name)])


@threadpool_limits.wrap(1)
def assemble(plan: Plan, shelf: Shelf, each_member: bool = False) -> Forecasts:
    panel = plan.demand.panel
    *earlier, as_of = plan.jobs
    names = list(plan.jobs[as_of])

    def origin_at(month: Month) -> Origin:
        return load_origin(shelf.read(plan.jobs[month][FALLBACK][0].origin_name))

    def members_at(origin: Origin) -> Members:
        jobs = plan.jobs[origin.month]
        return gather_members(origin, (fitted(jobs[name], shelf) for name in names), len(names))

    origin = origin_at(as_of)
    members = members_at(origin)
    # Past origins are read twice, one at a time: together they may not fit in memory.
    evidence = pooled(
        [outcomes(members_at(origin_at(month)), members, panel) for month in earlier]
        or [outcomes(members, members, panel)]  # no cells
    )
    horizon = origin.problem.horizon
    combination = learn_combination(evidence, names, plan.models, horizon)
    # The new month must not widen the intervals that it is judged against.
    settled = evidence.where(evidence.origin + evidence.step < as_of)
    in_hindsight = learn_combination(settled, names, plan.models, horizon)
    past = [in_hindsight.outlook(members_at(origin_at(month))) for month in earlier]

    alone = {
        name: learn_combination(evidence, names, [name], horizon).outlook(members)
        for name in (plan.models if each_member else [])
    }
    problem, months = origin.problem, origin.problem.history.shape[1]
    effect = (problem.season * problem.calendar_effect)[problem.rows, :months]
    return Forecasts(
        outlook=combination.outlook(members),
        past=past,
        members=alone,
        factors=_factors(origin, members, combination),
        past_effect=np.pad(
            effect, ((0, 0), (panel.quantity.shape[1] - months, 0)), constant_values=1
        ),
        graph_edges=tables.edge_table(origin),
        graph_cliques=tables.clique_table(origin),
        earlier_graph_edges=tables.edge_table(origin_at(min(plan.jobs))),
        model_scores=tables.score_table(evidence, combination),
    )


def _factors(origin: Origin, members: Members, combination: Combination) -> Factors:
    rows, future = origin.problem.rows, slice(-origin.problem.horizon, None)
    shares = combination.shares(members).transpose(2, 0, 1)
    level, related = ((shares * part).sum(axis=0) for part in (members.mean, members.related))
    return Factors(
        usual_level=members.level,
        related=divide(related, level),
        season=origin.problem.season[rows, future],
        calendar=origin.problem.calendar_effect[rows, future],
    )


def _each_job(jobs: dict[Month, dict[str, list[Job]]]) -> list[Job]:
    return [job for members in jobs.values() for shards in members.values() for job in shards]
