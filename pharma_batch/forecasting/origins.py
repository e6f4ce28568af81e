"""The months that members forecast from, and what they are given at each."""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl

from pharma_batch.arrays import Floats
from pharma_batch.fingerprints import MODEL_LIBRARIES, code_digest, installed_versions
from pharma_batch.forecasting.shelf import unpack
from pharma_batch.graphs.build import build_graphs
from pharma_batch.graphs.neighbours import candidate_blocks
from pharma_batch.models.contract import Problem
from pharma_batch.months import Month
from pharma_batch.panel import KEY, Panel
from pharma_batch.settings import Settings
from pharma_batch.structure.calendar import build_calendar
from pharma_batch.structure.shared import estimate_structure, take_out

QUARTER_ENDS = 5
SHORTEST_HISTORY_MONTHS = 3
LONGEST_HISTORY_MONTHS = 60
FITTING_CODE = (
    *("models/**/*.py", "structure/*.py", "graphs/*.py", "arrays.py", "metrics.py", "months.py"),
    *("outlook.py", "panel.py", *(f"forecasting/{n}.py" for n in ("origins", "members", "shelf"))),
)


@dataclass(frozen=True)
class Origin:
    """A panel made ready for the models."""

    month: Month
    keys_ipc: np.ndarray  # the bytes of Panel.keys as an Arrow stream
    problem: Problem
    market_noise: Floats  # (series,) the deviation of what was taken out as that, as a share

    @cached_property
    def keys(self) -> pl.DataFrame:
        return pl.read_ipc_stream(self.keys_ipc.tobytes())


def load_origin(data: bytes) -> Origin:
    return unpack(Origin, data)


def past_origins(as_of: Month, first_month: Month) -> list[Month]:
    """Last month and the latest quarter ends. Each was an earlier run's own month, or its past."""
    last_quarter_end = as_of - 1 - as_of % 3
    months = {as_of - 1, *range(last_quarter_end, last_quarter_end - 3 * QUARTER_ENDS, -3)}
    return sorted(month for month in months if month - first_month + 1 >= SHORTEST_HISTORY_MONTHS)


def origin_digest(panel: Panel, relations: pl.DataFrame, settings: Settings) -> str:
    """A digest of the data, settings and code that an origin and its fits are made from."""
    shaping = (settings.calendar, settings.forecast.horizon, settings.forecast.chronos_model)
    known_relations = relations.drop("known_from").sort(pl.all())
    context = (_fitting_code(), panel.last_month, shaping, _model_files(settings))
    digest = hashlib.sha256(repr(context).encode())
    digest.update((panel.keys.write_csv() + known_relations.write_csv()).encode())
    digest.update(np.nan_to_num(panel.quantity[:, -LONGEST_HISTORY_MONTHS:], nan=-1).tobytes())
    return digest.hexdigest()[:32]


def prepare_origin(panel: Panel, relations: pl.DataFrame, settings: Settings) -> Origin:
    demand = panel.quantity[:, -LONGEST_HISTORY_MONTHS:]
    months, horizon = demand.shape[1], settings.forecast.horizon
    calendar = build_calendar(panel.last_month - months + 1, months + horizon, settings.calendar)
    groups = panel.keys.select(pl.col("sku", "class_code", "location").rank("dense") - 1).to_numpy()
    groups = groups.astype(np.int64)
    structure = estimate_structure(demand, calendar, groups, candidate_blocks(panel.keys))
    history, effect = take_out(demand, structure.effect)
    labels = panel.keys.select(pl.concat_str(KEY, separator="\t")).to_series()
    problem = Problem(
        history=history,
        effect=effect,
        calendar_effect=structure.calendar,
        season=structure.season,
        calendar=calendar,
        graphs=build_graphs(history, panel.keys, relations),
        groups=groups,
        seeds=np.array([zlib.crc32(label.encode()) for label in labels], dtype=np.int64),
        rows=np.flatnonzero(panel.live),
        horizon=horizon,
        pretrained=settings.forecast.chronos_model,
    )
    keys = np.frombuffer(panel.keys.write_ipc_stream(None).getvalue(), dtype=np.uint8)
    noise = 1.48 * np.median(np.abs(np.log(structure.market_noise[:, :months][:, -24:])), axis=1)
    return Origin(panel.last_month, keys, problem, noise)


def _model_files(settings: Settings) -> list[tuple[int, int]]:
    """A local pretrained model may be replaced under the same name."""
    files = sorted(Path(settings.forecast.chronos_model).glob("*"))
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]


@cache
def _fitting_code() -> tuple[str, dict[str, str]]:
    return code_digest(FITTING_CODE), installed_versions(MODEL_LIBRARIES)
