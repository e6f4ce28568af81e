from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pharma_batch.forecasting import members, origins
from pharma_batch.forecasting.members import Job
from pharma_batch.forecasting.origins import past_origins
from pharma_batch.forecasting.shelf import MemoryShelf
from pharma_batch.pipeline.forecast import plan
from tests.forecasting.generated import facts_of, forecasts_of, settings_of, steady

DEMAND = steady(25, 30)
SETTINGS = settings_of("ets,gaussian_process,panel_net,season_net")


@pytest.fixture(scope="module")
def last_months_blobs():
    shelf = MemoryShelf()
    forecasts_of(facts_of(DEMAND[:, :-1]), SETTINGS, shelf)
    return shelf.blobs


@pytest.fixture
def shelf(last_months_blobs):
    shelf = MemoryShelf()
    shelf.blobs |= last_months_blobs
    return shelf


def assert_same(one, other):
    np.testing.assert_array_equal(one.outlook.mean, other.outlook.mean)
    np.testing.assert_array_equal(one.outlook.quantiles, other.outlook.quantiles)


def months_to_fit(facts, settings, shelf):
    return {facts.as_of - job.origin for job in plan(facts, settings, shelf).missing}


def test_an_ordinary_month_fits_one_origin_and_equals_a_fresh_run_on_two_workers(shelf):
    facts = facts_of(DEMAND)
    assert months_to_fit(facts, SETTINGS, shelf) == {0}
    assert_same(forecasts_of(facts, SETTINGS, shelf), forecasts_of(facts, SETTINGS, workers=2))


def test_a_restated_month_refits_only_the_origins_that_saw_it(shelf):
    restated = DEMAND.copy()
    restated[3, -3] += 1
    assert months_to_fit(facts_of(restated), SETTINGS, shelf) == {0, 1}


def test_other_settings_or_code_reuse_nothing(shelf, monkeypatch):
    facts = facts_of(DEMAND)
    assert len(months_to_fit(facts, settings_of(country="DK"), shelf)) == 7
    monkeypatch.setattr(origins, "_fitting_code", lambda: "another version")
    assert len(months_to_fit(facts, SETTINGS, shelf)) == 7


def test_later_months_row_order_and_shards_change_nothing(shelf, monkeypatch):
    facts = facts_of(DEMAND[:, :-1])
    expected = forecasts_of(facts, SETTINGS, shelf)
    shuffled = facts_of(DEMAND).sales.sample(fraction=1, shuffle=True, seed=0)
    monkeypatch.setattr(members, "SHARD_SERIES", 11)
    assert_same(forecasts_of(replace(facts, sales=shuffled), SETTINGS), expected)


@settings(derandomize=True)
@given(st.integers(24000, 24400), st.integers(1, 40))
def test_past_origins_were_all_fitted_by_last_months_run(as_of, months):
    first = as_of - months
    assert set(past_origins(as_of, first)) <= {as_of - 1, *past_origins(as_of - 1, first)}


def test_a_job_survives_being_passed_as_text():
    job = Job("svr_dnn.lags_4", 24290, 3, "ab12")
    assert Job.parse(str(job)) == job
