"""Digests of what a forecast depends on: the data, the settings and the code."""

import platform
from functools import cache

from pharma_batch.facts import Facts
from pharma_batch.fingerprints import MODEL_LIBRARIES, code_digest, digest, installed_versions
from pharma_batch.settings import Settings


def input_hash(facts: Facts) -> str:
    """Blind to row order, to later data and to side files without rows."""
    frames = {"sales": facts.sales} | facts.side_files
    sums = {name: rows.hash_rows().sum() for name, rows in frames.items() if not rows.is_empty()}
    return digest(repr((facts.as_of, sorted(sums.items()))).encode())


def settings_hash(settings: Settings) -> str:
    return digest(settings.model_dump_json(include={"calendar", "forecast", "planning"}).encode())


@cache
def versions() -> dict[str, str]:
    own = {"python": platform.python_version(), "code": code_digest(["**/*.py"])}
    return own | installed_versions(("pharma-batch", "duckdb", "polars", *MODEL_LIBRARIES))
