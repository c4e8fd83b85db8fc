import json
import subprocess
import zipfile
from shutil import which

import numpy as np
import openpyxl
import pandas as pd
import pytest

from annlab.data.table import read_table
from annlab.io import limits
from annlab.io.read import read_rows
from annlab.settings.errors import UserError

CURVE = [[0.0, 30.5, 100.0], [1.5, 45.25, 99.5], [3.0, 60.125, 80.25], [4.5, 75.0, 12.5]]


def lines(template, rows=CURVE):
    return "".join(template.format(*row) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **settings):
        (tmp_path / "t.txt").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "t.txt", **settings)

    return read


def workbook(path, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    return path


def test_reference_files(reference):
    folder = reference / "lab_files"
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        if "rows" in expected:
            table = read_table(folder / name)
            assert (list(table), table.values.tolist()) == (expected["columns"], expected["rows"])


def test_clean_files_read_as_in_pandas(reference):
    for path in [*reference.glob("field/*.csv"), *reference.glob("benchmarks/*.csv")]:
        pd.testing.assert_frame_equal(read_table(path), pd.read_csv(path), rtol=1e-14)


TAB = "{}\t{}\t{}"
# Made up in the manner of thermal analysers' exports.
EXPORTS = {
    "names in a numbered list": (
        "CLOSED\nVersion\t2.0\nRun\t3\nInstrument\tTGA V20.13 Build 39\nSize\t10.2340\tmg\n"
        "Xcomment\tGas1: Nitrogen 40.0 ml/min\nTempCal\t150.2\t152.0\nInstCalFile\tTemp: a.cal\n"
        "Nsig\t3\nSig1\tTime (min)\nSig2\tTemperature (°C)\nSig3\tWeight (mg)\nDate\t2020-03-04\n"
        "Time\t10:15:00\nOrgMethod\t1: Ramp 10.00 °C/min\nOrgFile\tC:\\a.001\nStartOfData\n"
        + lines(TAB),
        ["Time (min)", "Temperature (°C)", "Weight (mg)"],
    ),
    "steps that repeat the header": (
        "Filename\tblend\nSample mass\t10.2 mg\nPan number\t4\n\n[step]\nIsothermal 5.0 min\n"
        "Time\tWeight\tWeight\nmin\tmg\t%\n" + lines(TAB, CURVE[:1]) + "\n[step]\nRamp 10 °C/min\n"
        "Number of points\t3\nTime\tWeight\tWeight\nmin\tmg\t%\n" + lines(TAB, CURVE[1:]),
        ["Time (min)", "Weight (mg)", "Weight (%)"],
    ),
    "commented facts with numbers": (
        "#FORMAT:      ,V5\n#DATE/TIME:   ,3/4/2020 10:15:00 AM\n#SAMPLE MASS /mg:,10.2\n"
        '#REMARK:      ,5" pan\n#SEG. 1:      ,30°C/10.0(K/min)/500°C\n\n'
        "##Time/min,Temp./°C,Gas Flow(purge2)/(ml/min)\n" + lines("{:9.5f},{:9.5f},{:9.5f}"),
        ["Time/min", "Temp./°C", "Gas Flow(purge2)/(ml/min)"],
    ),
    "aligned, with a unit missing and results below": (
        "Curve Name:\n  ]1[blend 3, 04.03.2020 10:15:00\nCurve Values:\n"
        "          Index        x value        y value\n"
        "                          [°C]           [mg]\n"
        + lines("{:15.1f}{:15.4f}{:15.5e}")
        + "\nResults:\n  Step      -87.5 %\n            -8.9 mg\n  Residue   12.5 %\n"
        "Sample:\n  blend 3, 10.2000 mg\n",
        ["Index", "x value (°C)", "y value (mg)"],
    ),
    "steps without a header, and a calibration below": (
        "Filename:\ta.thd\nSample Weight:\t10.2 mg\nMethod Steps:\n1)\tHold for 1.0 min at 30°C\n\n"
        "1) TGA Isothermal\n\tTime  \tSample \tUnsubtracted\n\t      \tTemperature\tWeight\n"
        + lines("\t" + TAB, CURVE[:2]) + "2) TGA Temperature Scan\n" + lines("\t" + TAB, CURVE[2:])
        + "\nCALIBRATION VALUES:\nReference\tExpected\tMeasured\nAlumel\t154.2\t160.1\n"
        "Nickel\t355.3\t361\nMinimum:\t50\n",
        ["Time", "Sample Temperature", "Unsubtracted Weight"],
    ),
    "a step between the header and the numbers": (
        "Time\tTemp\tMass\n1) Ramp\n" + lines(TAB), ["Time", "Temp", "Mass"]
    ),
    "a fact with a word for each column": (
        "Sig1\tTime\nSig2\tTemp\nSig3\tMass\nFile\tsecond try\n" + lines("{} {} {}"),
        ["Time", "Temp", "Mass"],
    ),
    "a title with a word for each column": (
        "Pin on disc\nLoad Speed Wear\n" + lines("{} {} {}"), ["Load", "Speed", "Wear"]
    ),
    "remarks around an aligned header": (
        "% 4 readings\n   Load    Speed     Wear\nStart of data\n" + lines("{:7}  {:7}  {:7}"),
        ["Load", "Speed", "Wear"],
    ),
    "single spaces": ("# t T m\n" + lines("{} {} {}"), ["t", "T", "m"]),
    "single spaces and units": (
        "My first run\n\nt (min) T (K) m\n" + lines("{} {} {}"), ["t (min)", "T (K)", "m"]
    ),
    "a ruled header": (
        "   Time     Temp     Mass\n-------  -------  -------\n" + lines("{:7}  {:7}  {:7}"),
        ["Time", "Temp", "Mass"],
    ),
    "symbols that are units too": ("Sample,blend\nt,T,m\n" + lines("{},{},{}"), ["t", "T", "m"]),
    "elements": ("Na,Nd,K\n" + lines("{},{},{}"), ["Na", "Nd", "K"]),
    "numbers as names": ("Dose,7,28\n" + lines("{},{},{}"), ["Dose", "7", "28"]),
    "equal names": ("a,b,b\n" + lines("{},{},{}"), ["a", "b", "b 2"]),
    "a heading over two columns": (
        "Dose,Strength,\n,7 d,28 d\n" + lines("{},{},{}"),
        ["Dose", "Strength 7 d", "Strength 28 d"],
    ),
    "a heading over numbers": (
        "Dose,Strength,\n,7,28\n" + lines("{},{},{}"), ["Dose", "Strength 7", "Strength 28"]
    ),
    "group names that add nothing": ("In,,Out\na,b,c\n" + lines("{},{},{}"), ["a", "b", "c"]),
    "dashes for units": ("a,b,c\n-,-,-\n" + lines("{},{},{}"), ["a", "b", "c"]),
    "an index": (",b,c\n" + lines("{},{},{}"), ["Unnamed: 0", "b", "c"]),
    "a footer with a number": ("a,b,c\n" + lines("{},{},{}") + "Residue,0.1\n", ["a", "b", "c"]),
    "statistics": ("a,b,c\n" + lines("{},{},{}") + "Mean,52,73\nSD,19,41\n", ["a", "b", "c"]),
    "unlabelled means, set apart": (
        "a,b,c\n" + lines("{},{},{}") + "\n2.25,52.72,73.06\n", ["a", "b", "c"]
    ),
    "interpolation stays text": ("${x},b,c\n" + lines("{},{},{}"), ["${x}", "b", "c"]),
}  # fmt: skip


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("export", EXPORTS)
def test_exports(read, export, encoding):
    text, names = EXPORTS[export]
    table = read(text.replace("\n", "\r\n"), encoding)
    assert (list(table), table.values.tolist()) == (names, CURVE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1,223;0,5\n2,5;1\n", [1.223, 2.5]),
        ("a;b\n1.223;0,5\n882;1\n", [1223, 882]),
        ("a;b\n1,223;0.5\n882;1\n", [1223, 882]),
        ("a;b\n1.223,5;1\n12.870;1\n", [1223.5, 12870]),
        ("a;b\n1\u00a0223,5;1\n1'000;1\n", [1223.5, 1000]),
        ("a,b\n1.223,1\n882,1\n", [1.223, 882]),
        ("a;b\n1.5;1\n2,5;1\n", [1.5, 2.5]),
        ("a,b\n−1.5e−3,1\n12 %,1\n", [-0.0015, 12]),
        ("a,b\n7 days,1\n28 days,1\n", [7, 28]),
        ("a,b\n5A,1\n3A,1\n", ["5A", "3A"]),
        ("a,b\nn/a,1\n-,1\n#DIV/0!,1\n2,1\n", [None, None, None, 2]),
        ("a,b\nPd,1\n#N/A,1\nNi,2\n", ["Pd", None, "Ni"]),
        ("a,b,c,d\n1,2,3,4\n" + "7,x,0.5,2\n" * 5, [7] * 5),
        ("a,b,c,d\n1,2,3,4\n" + "7,1,5,2\n" * 5, [1, *[7] * 5]),
        ("a,b\nNone,1\nNA,1\n", ["None", "NA"]),
        ("a,b\nCo,1\nCO,1\nCoO,1\nCOO,1\n", ["Co", "CO", "CoO", "COO"]),
        ("a,b\nFLY ASH,1\nfly  ash,1\nFly ash,1\nFly ash,2\n", ["Fly ash"] * 4),
        ("a;b\n1,5;1\n<0,5;1\n2;1\n", ["1.5", "<0,5", "2"]),
        ("a,b\nGood,1\nAverage,2\nPoor,7\nAverage,4\n", ["Good", "Average", "Poor", "Average"]),
        ("a,b\nPoor,1\nGood,2\nGood,5\nAverage,3\n", ["Poor", "Good", "Good", "Average"]),
        ("a,b\nPd,trace\nNi,2\nPd,5\nNi,3\n", ["Pd", "Ni", "Pd", "Ni"]),
        ("a,b,c,d\nM1,1,2,3\nM2,4,5,6\n\nControl,,,7\n", ["M1", "M2", "Control"]),
        ("a,b,c\n1,2,3\n2,3,4\n3,4,5\n\n4,,\n", [1, 2, 3, 4]),
        ("a,b\nRH,1\nWS,2\nSD,7\n", ["RH", "WS", "SD"]),
        ("a,b\nA,1\nA,2\nMean,1.5\nSD,0.7\nB,3\nB,5\nMean,4\nSD,1.4\n", ["A", "A", "B", "B"]),
        ("a,b,c\nM1,1,2\nM2,,\nM3,4,5\nSource: our notebook,,\n", ["M1", "M2", "M3"]),
        ("a,b,c\nM1,1,2\nM2,lost,lost\nM3,4,5\n", ["M1", "M2", "M3"]),
        ('a,b\n"two\nlines",1\nx,2\n', ["two lines", "x"]),
        ("a\n1.5\n2\n", [1.5, 2]),
        ("a,b\nx,y\n", ["x"]),
        ("a  \t b\n\t1\n2\t3\n4\t5\n", [None, 2, 4]),
        ("    a    b    c\n  1.5    2    3\n         4    5\n  2.5    6    7\n", [1.5, None, 2.5]),
        ("a          b     c\nFly ash    2     3\nSlag       4     5\n", ["Fly ash", "Slag"]),
    ],
)  # fmt: skip
def test_cells(read, text, expected):
    assert [None if pd.isna(cell) else cell for cell in read(text)["a"]] == expected


TWO_TABLES = "t,T,mass\n" + lines("{},{},{}") + "\nt,T,rate\n" + lines("{0},{1},{0}")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        ("a,b\n", "no rows"),
        ("\x01\x02\x03\x04" * 50, "not a workbook"),
        ("PK\x03\x04 cut off", "cannot be opened"),
        ("PAR1 cut off", "Parquet"),
        (lines("{},{},{}"), "no names.*dataset.columns"),
        ("Sample\tblend\nStart\n" + lines(TAB), "no names"),
        ("a;b\n1;2\n1,223;3\n", "row 3, column 'a'.*1,223.*dataset.decimal"),
        ("a;b\n2;0,5\n1.223;3\n", "dataset.decimal"),
        ("a;b\n882;2\n1.223;3\n", "dataset.decimal"),
        ("a\tb\n" + "".join(f"{n}.25\t1\n" for n in range(6)) + "2,500\t1\n", "row 8.*2,500"),
        ("Dose,1,2,3,4\nTime,5,6,7,8\nYield,9,8,7,6\n", "transposed.*Paste Special"),
        ("a,b\n1,2\n1,5,2\n3,4\n", "row 3: 3 cells"),
        ('a,b,c\n1,5,2\n2,",3\n3,",4\n', "row 3.*quotation"),
        (TWO_TABLES, "rows 1, 7.*dataset.header"),
        (",".join(["a"] * 2001) + "\n" + ",".join(["1"] * 2001), "limit is 2,000"),
    ],
)
def test_refusals(read, text, words):
    with pytest.raises(UserError, match=words):
        read(text)


def test_settings_settle_what_is_open(read):
    assert read(lines(TAB), columns=["t", "T", "m"]).values.tolist() == CURVE
    assert list(read(TWO_TABLES, header=7)) == ["t", "T", "rate"]
    assert read(TWO_TABLES, header=1).values.tolist() == CURVE
    assert list(read("Mix,7,28\nA,1,2\nB,3,4\n", header=1)) == ["Mix", "7", "28"]
    assert read("a;b\n1,223;3\n", decimal="comma")["a"][0] == 1.223
    assert read("a;b\n1,223;3\n", decimal="point")["a"][0] == 1223


def test_rows_keep_their_numbers(tmp_path):
    (tmp_path / "t.csv").write_text("Title\n\na,b\n1,2\n\n3,4\nTotal,6\n")
    rows = read_rows(tmp_path / "t.csv")
    assert rows.numbers.tolist() == [4, 6]
    assert "row 7" in rows.notes[0]
    with pytest.raises(UserError, match=r"Did you mean 't\.csv'"):
        read_table(tmp_path / "tt.csv")


def test_sheets(tmp_path):
    table = [["t", "T", "m"], *CURVE]
    cover = [["Sample", "blend"], ["Mass", 10.2, "mg"], ["Pan", 4]]
    assert (
        read_table(workbook(tmp_path / "a.xlsx", Cover=cover, Run=table)).values.tolist() == CURVE
    )
    path = workbook(tmp_path / "b.xlsx", One=table, Two=table[:3])
    with pytest.raises(UserError, match=r"'One', 'Two'.*dataset\.sheet"):
        read_table(path)
    assert len(read_table(path, "two")) == 2


def test_merged_header_and_stored_numbers(tmp_path):
    rows = [["Results"], ["Dose", "Strength"], [None, 7, 28], [1.223, "0,5", 2], [2.125, "1,5", 3]]
    table = read_table(workbook(tmp_path / "a.xlsx", ["A1:C1", "A2:A3", "B2:C2"], S=rows))
    assert table.to_dict("list") == {
        "Dose": [1.223, 2.125],
        "Strength 7": [0.5, 1.5],
        "Strength 28": [2, 3],
    }


@pytest.mark.skipif(not which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_workbooks(tmp_path, suffix):
    rows = [["Title"], [], [], ["Mix", "Dose", "Time", "Strength"], [None, None, None, 7, 28]]
    rows += [["A", 1, 1, 2, 3], [None, None, 1, 4, 5], ["B", 2, 2, 6], [None, 3, 3, 7, 8]]
    merged = ["A1:E1", "A4:A5", "D4:E4", "A6:A7", "B6:B7", "A8:A9", "D8:E8"]
    path = workbook(tmp_path / "a.xlsx", merged, Cover=[["Our mixes"]], S=rows)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, path.name]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    table = read_table(path.with_suffix(f".{suffix}"))
    pd.testing.assert_frame_equal(table, read_table(path))
    assert table[["Mix", "Dose", "Strength 28"]].values.tolist() == [
        ["A", 1, 3],
        ["A", 1, 5],
        ["B", 2, 6],
        ["B", 3, 8],
    ]


def test_a_workbooks_numbers_keep_every_digit(tmp_path):
    numbers = [0.1, 1e-7, -2.5e300, 20240101001, 123456789.125, 999999999]
    rows = [["a", "b"], *([n, "lot" if n == 0.1 else n] for n in numbers)]
    table = read_table(workbook(tmp_path / "a.xlsx", S=rows))
    assert (table["a"].tolist(), table["b"][3]) == (numbers, "20240101001")


def test_workbook_limits(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ALL1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(UserError, match="cells; the limit"):
        read_table(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    monkeypatch.setitem(limits.LIMITS, "bytes", 100_000)
    with pytest.raises(UserError, match="Unpacked"):
        read_table(tmp_path / "big.xlsx")


def test_parquet(tmp_path):
    table = pd.DataFrame({"a": pd.array([1, None, 3]), "b": pd.Categorical(["Sand", "sand", None])})
    table.to_parquet(tmp_path / "t.parquet")
    expected = pd.DataFrame({"a": [1, np.nan, 3], "b": ["Sand", "Sand", None]})
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet"), expected)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1 day", "7 days", "28 days"], [1, 7, 28]),
        (["3d", "7d", "28d"], [3, 7, 28]),
        (["8M", "10M", "12M"], [8, 10, 12]),
        (["$1.50", "$20", "$3.25"], [1.5, 20, 3.25]),
        (["1.5×10^-3", "2 x 10^4", "3×10−2"], [1.5e-3, 2e4, 3e-2]),
        (["1.5D-03", "2.0D+04", "3.0D+00"], [1.5e-3, 2e4, 3]),
        (["1.5×10⁻³", "10³", "10^-2"], [1.5e-3, 1e3, 1e-2]),
        (["１.５", "'20", '"=""007"""'], [1.5, 20, 7]),
        (["20ºC", "30ºC", "40ºC"], [20, 30, 40]),
        (["5 kg/m³", "6 kg/m³", "7 kg/m³"], [5, 6, 7]),
        (["4.5¹", "2", "3"], ["4.5¹", "2", "3"]),
        (["0", "5%", "10%"], [0, 5, 10]),
        (["Pd", "〃", '""""', "Ni", "-do-"], ["Pd", "Pd", "Pd", "Ni", "Ni"]),
        (["5x100", "5x10", "10x10"], ["5x100", "5x10", "10x10"]),
        (["3A", "4A", "5A"], ["3A", "4A", "5A"]),
    ],
)
def test_other_ways_to_write_numbers(read, cells, numbers):
    table = read("a,b,c\n" + "".join(f"{n},{cell},{n}.5\n" for n, cell in enumerate(cells)))
    assert table["b"].tolist() == numbers


def test_a_line_of_comments_under_the_units(read):
    table = read("Time\tTemp\tMass\nmin\t°C\tmg\nfrom start\tfurnace\tPMMA\n" + lines("{}\t{}\t{}"))
    assert list(table) == ["Time (min)", "Temp (°C)", "Mass (mg)"]
    assert table.to_numpy().tolist() == CURVE


def test_whole_lines_in_quotes(read):
    assert read('"time,temp,mass"\n' + lines('"{},{},{}"')).to_numpy().tolist() == CURVE


def test_closing_rows_of_extremes_are_summaries(read):
    text = "mix,a,b,c\n" + lines("M,{},{},{}")
    assert len(read(text + "Min,0,30.5,12.5\nMax,4.5,75,100\n")) == 4
    assert len(read(text + "Min,1,32,15\nMax,4,70,90\n")) == 6
