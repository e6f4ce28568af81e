from dataclasses import replace

import numpy as np
import pytest
import torch
from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

from pharma_batch.errors import UserError
from pharma_batch.forecasting.members import predict
from pharma_batch.forecasting.origins import origin_digest
from pharma_batch.models import registry
from pharma_batch.outlook import LEVELS
from pharma_batch.panel import Panel
from pharma_batch.settings import Settings
from tests.forecasting.generated import FIRST, facts_of, forecasts_of, settings_of, steady
from tests.models.generated_problems import NO_RELATIONS, keys_of, problem_of


@pytest.fixture
def untrained(tmp_path):
    """A folder with Chronos-2's own architecture, tiny and with random weights."""
    patches = dict.fromkeys(("input_patch_size", "input_patch_stride", "output_patch_size"), 16)
    config = Chronos2CoreConfig(
        **{"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2},
        chronos_pipeline_class="Chronos2Pipeline",
        chronos_config={
            "context_length": 64,
            "use_reg_token": True,
            "quantiles": LEVELS.tolist(),
            **patches,
        },
    )
    torch.manual_seed(0)
    Chronos2Model(config).save_pretrained(tmp_path)
    return tmp_path


def test_a_local_model_gives_each_series_its_own_forecast_whatever_its_class(untrained):
    history = steady(120, 30)
    history[0, :20] = np.nan
    groups = np.random.default_rng(0).integers(7, size=(120, 3))
    problem = replace(problem_of(history), groups=groups, pretrained=str(untrained))
    mean = predict("chronos2", problem).mean
    assert mean.mean(axis=1) == pytest.approx(np.nanmean(history, axis=1), rel=0.1)


def test_replacing_the_local_model_reuses_no_fit(untrained):
    panel = Panel(keys_of(3), FIRST, steady(3, 12))
    settings = Settings(forecast={"chronos_model": str(untrained)})
    before = origin_digest(panel, NO_RELATIONS, settings)
    (untrained / "model.safetensors").write_bytes(b"other weights")
    assert origin_digest(panel, NO_RELATIONS, settings) != before


def test_a_folder_without_a_model_and_a_missing_extra_name_the_remedy(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="chronos_model"):
        predict("chronos2", replace(problem_of(steady(2, 12)), pretrained=str(tmp_path)))
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"\[chronos\]"):
        registry.resolve_models(["chronos2"])


@pytest.fixture(scope="module")
def published():
    name = Settings().forecast.chronos_model
    try:
        predict("chronos2", replace(problem_of(steady(2, 12)), pretrained=name))
    except UserError:
        pytest.skip("The model hub is out of reach.")
    return name


@pytest.mark.services
def test_the_published_model_forecasts_a_season(published):
    demand = steady(20, 42, noise=0.05) * (1 + 0.5 * np.cos(np.arange(42) * np.pi / 6))
    outlook = forecasts_of(facts_of(demand[:, :36]), settings_of("chronos2")).outlook
    assert set(outlook.method) == {"chronos2"}
    assert np.abs(outlook.mean / demand[:, 36:] - 1).mean() < 0.08


@pytest.mark.services
def test_the_published_model_does_not_inflate_the_mean_of_lumpy_demand(published):
    random = np.random.default_rng(0)
    demand = random.lognormal(3, 1, (200, 30)) * (random.random((200, 30)) < 0.6)
    mean = predict("chronos2", replace(problem_of(demand), pretrained=published)).mean
    assert np.nanmean(mean) == pytest.approx(0.6 * np.exp(3.5), rel=0.15)
