"""The working database: opened by one writer at a time, and migrated on opening."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import duckdb

from pharma_batch.errors import UserError
from pharma_batch.warehouse.files import clear_scratch, move_into_place, scratch_path
from pharma_batch.warehouse.lock import writer_lock

Connection: TypeAlias = duckdb.DuckDBPyConnection

DATABASE = "warehouse.duckdb"
SQL = Path(__file__).parents[1] / "sql"


@contextmanager
def open_warehouse(
    folder: Path,
    purpose: str = "run",
    wait_minutes: float = 0,
    progress: Callable[[str], None] = lambda message: None,
) -> Iterator[Connection]:
    """Hold the writer's lock and connect. Makes the warehouse if there is none."""
    if folder.is_file():
        raise UserError(f"{folder} is a file. The warehouse is a folder: name another.")
    if "?" in str(folder.absolute()):  # DuckDB takes what follows for a URL's query
        raise UserError(f"DuckDB cannot work in {folder.absolute()}. Name a folder without a '?'.")
    folder.mkdir(parents=True, exist_ok=True)
    with writer_lock(folder, purpose, wait_minutes, progress), _machine_errors():
        if not (folder / DATABASE).exists():
            _create(folder)
        pending = _pending_migrations(folder / DATABASE)
        clear_scratch(folder)
        try:
            spill = {"temp_directory": str(scratch_path(folder))}
            with duckdb.connect(folder / DATABASE, config={**spill}) as db:
                db.execute("SET enable_progress_bar = false")
                for version, file in pending.items():
                    _migrate(db, version, file)
                yield db
        finally:
            clear_scratch(folder)


@contextmanager
def scratch_copy(
    folder: Path, purpose: str, wait_minutes: float, progress: Callable[[str], None]
) -> Iterator[Path]:
    """A throwaway warehouse that holds the same extracts, for trying a delivery out."""
    with tempfile.TemporaryDirectory(prefix="pharma-batch-") as copy:
        if (folder / DATABASE).exists():
            with writer_lock(folder, purpose, wait_minutes, progress):
                for file in folder.glob(f"{DATABASE}*"):  # with its log, after a crash
                    shutil.copy(file, copy)
        yield Path(copy)


@contextmanager
def _machine_errors() -> Iterator[None]:
    """DuckDB's ways of saying that the disk or memory has run out, as Python's own errors."""
    try:
        yield
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise OSError(str(error)) from error
    except duckdb.OutOfMemoryException as error:
        raise MemoryError(str(error)) from error


def _create(folder: Path) -> None:
    """Made aside, because DuckDB cannot open a file whose creation was cut short."""
    draft = scratch_path(folder)
    with duckdb.connect(draft) as db:
        db.execute("CREATE TABLE schema_migrations (version INTEGER PRIMARY KEY, name TEXT)")
    move_into_place(draft, folder / DATABASE)


def _pending_migrations(database: Path) -> dict[int, Path]:
    known = {int(file.name[:3]): file for file in sorted(SQL.glob("migrations/*.sql"))}
    with duckdb.connect(database, read_only=True) as db:
        applied = {row[0] for row in db.sql("SELECT version FROM schema_migrations").fetchall()}
    if unknown := applied - known.keys():
        raise UserError(
            f"{database.parent} was written by a newer pharma-batch (schema {max(unknown)}; this"
            f" one knows up to {max(known)}) and was left untouched. Upgrade pharma-batch."
        )
    return {version: file for version, file in known.items() if version not in applied}


def _migrate(db: Connection, version: int, file: Path) -> None:
    db.begin()
    db.execute(file.read_text("utf-8"))
    db.execute("INSERT INTO schema_migrations VALUES (?, ?)", [version, file.stem])
    db.commit()
