import gzip
import io
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter

from pharma_batch.extracts import sources
from pharma_batch.extracts.sources import MissingExtract, find_sources
from tests.extracts.reading import read, refusal, write

TEXT = "sku,depot,month,quantity\nA,Liège,2024-01,9\nA,Liège,2024-01,-4\n"


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
                if "error" in row:
                    sheet.write_formula(number + 1, 1 + row.index("error"), "=1/0", None, "#DIV/0!")
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_usual_encodings_need_no_setting(encoding):
    assert read(TEXT.encode(encoding)) == {"A Liège 2024-01": 5}


def test_utf8_that_looks_untidy_is_still_utf8():
    assert read("sku,month,qty\nA,2024-01,9\nA,2024-01,−4\n") == {"A 2024-01": 5}


def test_declared_encoding_is_used_and_a_wrong_one_is_named():
    file = TEXT.replace("Liège", "İzmir").encode("cp1254")
    assert read(file, encoding="cp1254") == {"A İzmir 2024-01": 5}
    assert "cannot be read as utf-8" in refusal(file, encoding="utf-8")


def test_kind_is_told_by_content_and_a_packed_copy_is_loaded_once():
    files = {"a.xls": TEXT, "b.csv.gz": gzip.compress(TEXT.encode())}
    assert read(files, overlap="add") == {"A Liège 2024-01": 5}


def test_parquet_keeps_its_types():
    file = io.BytesIO()
    columns = {"sku": [4711.0], "date": [datetime(2024, 3, 4, 9)], "qty": [1.234], "tags": [[1]]}
    pl.DataFrame(columns).write_parquet(file)
    assert read({"a.parquet": file.getvalue()}, decimal=",") == {"4711 2024-03": 1.234}


def test_workbook_sheets_add_up_and_notes_are_passed_over():
    header = ["SKU", "Date", "Qty"]
    file = workbook(
        Notes=[["Made by the ERP"]],
        Old=[["Sales"], header, [4711, date(2023, 3, 4), 1.234]],
        New=[header, ["0042", date(2024, 3, 4), 2]],
    )
    assert read({"a.xlsx": file}) == {"4711 2023-03": 1.234, "0042 2024-03": 2}
    assert read({"a.xlsx": file}, sheet="New") == {"0042 2024-03": 2}


def test_number_typed_as_text_in_a_workbook_is_not_guessed():
    file = workbook(Data=[["sku", "month", "qty"], ["A", "2024-01", "1.200"]])
    assert "line 3: qty '1.200'" in refusal({"a.xlsx": file})


def test_formula_error_under_a_month_is_rejected_and_not_taken_for_no_demand():
    notes = []
    file = workbook(Data=[["sku", date(2024, 1, 1), date(2024, 2, 1)], ["A", 1, "error"]])
    assert read({"a.xlsx": file}, notes) == {"A 2024-01": 1}
    assert "line 3: the quantity is not a number" in notes[-1]


@pytest.mark.parametrize(
    "content",
    [gzip.compress(TEXT.encode())[:-9], b"PAR1 cut", workbook(A=[["x"]])[:300]],
    ids=["gzip", "parquet", "xlsx"],  # the bytes hold the time, and workers must agree on names
)
def test_file_cut_short_in_transfer_is_refused(content):
    assert "damaged" in refusal(content)


def test_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    assert "Split it" in refusal(gzip.compress(TEXT.encode() * 100))


def test_stray_files_are_passed_over_with_a_note():
    notes = []
    strays = dict.fromkeys(["~$a.xlsx", ".DS_Store", "notes.txt", "scan.pdf", "_SUCCESS"], "x")
    assert read({"2024/A.CSV": TEXT, **strays}, notes) == {"A Liège 2024-01": 5}
    assert sum("Passed over" in note for note in notes) == len(strays)


def test_globs_and_folders_leave_out_side_files_and_the_warehouse(tmp_path):
    write(tmp_path, dict.fromkeys(["a.csv", "b.tsv", "products.csv", "store/c.parquet"], "x"))
    others = [str(tmp_path / "products.csv"), str(tmp_path / "store")]

    def names(place):
        return [source.name[-5:] for source in find_sources([str(place)], print, others)]

    assert names(tmp_path) == ["a.csv", "b.tsv"]
    assert names(tmp_path / "*.csv") == ["a.csv"]
    with pytest.raises(MissingExtract):
        names(tmp_path / "*.xlsx")
