import subprocess
import sys
import tomllib
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pharma_batch.months import format_month, month_of
from pharma_batch.pipeline.clock import month_to_forecast_from
from tests.operations.support import pharma_batch, sales


@pytest.mark.parametrize("command", ["--help", "status"])
def test_help_and_status_load_no_heavy_library(september, command):
    python = [sys.executable, "-X", "importtime", "-m", "pharma_batch.cli", command]
    result = subprocess.run(python, cwd=september.folder, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"numpy", "polars", "duckdb", "boto3"}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["run", "--models", "svr"], "svr_dnn"),
        (["run", "--country", "Narnia"], "Narnia"),
        (["run", "--month", "June"], "2024-06"),
        (["run", "--month", "2024-12"], "2024-12"),
        (["run", "--horizon", "0"], "horizon"),
        (["run", "--horizn", "3"], "--horizon"),
        (["run", "nowhere.csv"], "nowhere.csv"),
        (["run", "--warehouse", "pharma-batch.toml"], "is a file"),
        (["run", "--warehouse", "pharma-batch.toml/inside"], "Not a directory"),
        (["run", "--warehouse", "why?"], "without a '?'"),
        (["run", "--warehouse", "s3://bucket/warehouse"], "publish.s3"),
        (["backtest", "--study", "everything"], "ablations"),
        (["explain", "A7", "--warehouse", "elsewhere"], "Nothing is published"),
        (["explain", "A8"], "A8"),
        (["withdraw", "never-loaded.csv"], "never-loaded.csv"),
        (["rollback", "yesterday"], "Kept: 000001-"),
        (["mirror"], "publish.postgres"),
        (["init"], "left as it is"),
    ],
)
def test_a_mistake_is_named_and_changes_no_release(september, monkeypatch, arguments, named):
    monkeypatch.chdir(september.folder)
    release, result = september.release_id, pharma_batch(*arguments)
    assert (result.status, result.out, september.release_id) == (2, "", release)
    assert named.lower() in result.err.lower()


def test_init_writes_settings_that_every_command_accepts(tmp_path):
    assert pharma_batch("init", tmp_path / "new").status == 0
    file = tmp_path / "new" / "pharma-batch.toml"
    assert "operations" in tomllib.loads(file.read_text("utf-8"))
    assert pharma_batch("status", "--config", file).status == 0


def test_preview_prints_only_csv_and_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales().write_csv("sales.csv")
    result = pharma_batch("preview", "sales.csv")
    printed = pl.read_csv(result.out.encode(), schema_overrides={"sku": pl.String})
    assert printed.columns == ["sku", "location", "month", "quantity"]
    assert printed.select("sku", "quantity").rows() == sales().select("sku", "quantity").rows()
    assert [file.name for file in tmp_path.iterdir()] == ["sales.csv"]


def test_backtest_without_sources_scores_the_warehouse_and_writes_its_tables(october, tmp_path):
    options = ["--models", "seasonal_naive", "--horizon", "2", "--workers", "1", "--origins", "1"]
    result = pharma_batch(
        "backtest", "--warehouse", october.warehouse, "--output", tmp_path / "out", *options
    )
    assert result.status == 0, result.err
    assert "seasonal_naive" in result.out
    assert "seasonal_naive" in pl.read_csv(tmp_path / "out" / "scores.csv")["method"]


def test_the_demo_is_labelled_repeatable_and_kept_apart_from_real_data(
    september, tmp_path, monkeypatch, webhook
):
    monkeypatch.chdir(september.folder)
    september.configure(f'webhook = "{webhook.url}"')
    forecasts, folder = [], tmp_path / "demo"
    for _ in range(2):
        result = pharma_batch("demo", "--warehouse", folder)
        assert result.out.startswith("Generated data"), result.err
        forecasts.append(pl.read_parquet(folder / "published" / "forecasts.parquet"))
    assert forecasts[0].equals(forecasts[1])
    assert webhook.texts == []

    for mixing in (
        ["demo", "--warehouse", september.warehouse],
        ["run", folder / "inputs" / "extracts"],
        ["run", "--warehouse", folder],
    ):
        assert "never mixed" in pharma_batch(*mixing).err
    assert not (september.warehouse / "inputs").exists()
    assert not september.do("run").out.startswith("Generated")


@pytest.mark.parametrize(
    ("named", "zone", "expected"),
    [
        (None, "UTC", "2024-05"),
        (None, "Australia/Sydney", "2024-06"),
        ("2023-02", "Australia/Sydney", "2023-02"),
    ],
)
def test_the_month_turns_in_the_business_time_zone(named, zone, expected):
    moment = datetime(2024, 6, 30, 20, tzinfo=UTC)
    assert format_month(month_to_forecast_from(named, moment, zone)) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)), st.timezones())
def test_the_chosen_month_is_the_last_to_have_ended_locally(local, zone):
    moment = local.replace(tzinfo=zone).astimezone(UTC)
    chosen = month_to_forecast_from(None, moment, zone.key)
    assert chosen + 1 == month_of(moment.astimezone(zone))
