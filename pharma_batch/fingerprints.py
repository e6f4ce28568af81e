"""What identifies the code that made a result."""

import hashlib
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

MODEL_LIBRARIES = (
    *("numpy", "scipy", "holidays", "scikit-learn", "statsmodels", "torch", "keras"),
    *("tensorflow", "tensorflow-cpu", "chronos-forecasting"),
)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def code_digest(patterns: Iterable[str]) -> str:
    """Of the package's files that match the glob patterns."""
    files = {file for pattern in patterns for file in Path(__file__).parent.glob(pattern)}
    return digest(b"".join(map(Path.read_bytes, sorted(files))))


def installed_versions(libraries: Iterable[str]) -> dict[str, str]:
    return {name: found.version for name in libraries for found in distributions(name=name)}
