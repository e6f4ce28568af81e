"""Every method by name. Modules load on first use, because some take seconds to import."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from pharma_batch.errors import UserError
from pharma_batch.models.ablations import ABLATIONS
from pharma_batch.models.contract import Method

MODELS = {
    "svr_dnn": "svr_dnn:forecast",
    "gaussian_process": "gaussian_process:forecast",
    "arima": "arima:forecast",
    "ets": "ets:forecast",
    "seasonal_naive": "baselines:seasonal_naive",
    "year_on_year": "baselines:year_on_year",
    "recent_average": "baselines:recent_average",
    "clique_hybrid": "clique_hybrid:forecast",
    "gcn_lstm": "gcn_lstm:forecast",
    "panel_net": "panel_net:forecast",
    "season_net": "season_net:forecast",
    "chronos2": "chronos2:forecast",
}
METHODS = MODELS | ABLATIONS
DEFAULT_MODELS = (
    *("svr_dnn", "clique_hybrid", "gcn_lstm", "gaussian_process"),
    *("panel_net", "season_net", "ets", "seasonal_naive", "year_on_year", "recent_average"),
)
FALLBACK = "recent_average"  # serves every series
# Trained across series, so never sharded.
POOLED = {"clique_hybrid", "gcn_lstm", "panel_net", "season_net"}


def resolve_models(names: Sequence[str]) -> list[str]:
    """The chosen methods in the table's order; `default` stands for the default set."""
    chosen = set(names) - {""} or {"default"}
    if "default" in chosen:
        chosen = chosen - {"default"} | set(DEFAULT_MODELS)
    if unknown := sorted(chosen - set(METHODS)):
        raise UserError(
            f"There is no model {unknown[0]!r}. Choose from: default, {', '.join(MODELS)}."
        )
    if "chronos2" in chosen and not find_spec("chronos"):
        raise UserError('chronos2 needs its extra. In the checkout, run: pip install ".[chronos]"')
    return [name for name in METHODS if name in chosen]


def family(name: str) -> str:
    """The model that an ablation such as `svr_dnn.svr_alone` belongs to."""
    return name.partition(".")[0]


def load_method(name: str) -> Method:
    module, function = METHODS[name].split(":")
    return getattr(import_module(f"{__package__}.{module}"), function)
