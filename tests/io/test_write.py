import errno
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from annlab.data.table import read_table
from annlab.io.write import write_table
from annlab.settings.errors import UserError

LABELS = ["=1+1", "@x", "-a", "+b", "'=2", 'a "b", c; d', "Façonné", "None", "-", "1,5 x"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    floats = rng.normal(size=10) * 10.0 ** rng.integers(-300, 300, 10)
    gaps = [1.223, np.nan, *rng.random(8)]
    return pd.DataFrame({"=x": floats, "T (°C), ${y}": gaps, "n": range(10), "label": LABELS})


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_round_trip(tmp_path, table, suffix):
    write_table(table, tmp_path / f"t{suffix}")
    pd.testing.assert_frame_equal(read_table(tmp_path / f"t{suffix}"), table, check_exact=True)


def test_whole_floats_stay_floats(tmp_path):
    write_table(pd.DataFrame({"a": [1.0, -2.0], "b": [1, -2]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a,b\n1.0,1\n-2.0,-2\n"


def test_spreadsheets_see_no_formula(tmp_path, table):
    write_table(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf'=x,")
    assert pd.read_csv(tmp_path / "t.csv")["label"][:4].str.startswith("'").all()
    write_table(table, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert (sheet["D2"].value, sheet["D2"].data_type) == ("=1+1", "s")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as end:
        write_table(pd.DataFrame({"a": [1]}), pipe)
        assert pipe.is_fifo()
        assert end.read() == b"a\n1\n"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_full_disk_keeps_the_earlier_file(tmp_path, monkeypatch, table, suffix):
    write_table(table, path := tmp_path / f"t{suffix}")
    before, write = path.read_bytes(), Path.write_bytes

    def half(file, raw):
        write(file, raw[: len(raw) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(UserError, match=f"t{suffix}: No space left.*Free some space"):
        write_table(table[:3], path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_a_full_temporary_folder(tmp_path, monkeypatch, table):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("openpyxl.worksheet._writer.create_temporary_file", full)
    with pytest.raises(UserError, match=r"No space left.*temporary folder"):
        write_table(table, tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@pytest.mark.parametrize("first", ["ID", "ID no", "ID;P"])
def test_no_file_starts_as_sylk_does(tmp_path, suffix, first):
    table = pd.DataFrame({first: [1, 2], "y": [0.5, 1.5]})
    write_table(table, path := tmp_path / f"t{suffix}")
    assert path.read_text().startswith(f'"{first}"')
    pd.testing.assert_frame_equal(read_table(path), table)


@pytest.mark.skipif(os.name == "nt", reason="no modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_a_link_stays(tmp_path, mode):
    (real := tmp_path / "real.csv").touch()
    real.chmod(mode)
    (link := tmp_path / "link.csv").symlink_to(real)
    write_table(pd.DataFrame({"a": [1]}), link)
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("a\n1\n", mode)


def test_a_file_that_a_virus_scanner_holds_for_a_moment(tmp_path, monkeypatch):
    refusals = [PermissionError(13, "Access is denied")] * 2

    def replace(draft, path, original=Path.replace):
        if refusals:
            raise refusals.pop()
        return original(draft, path)

    monkeypatch.setattr(Path, "replace", replace)
    write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a\n1\n"
