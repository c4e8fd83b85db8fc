import shlex
from subprocess import list2cmdline

import pytest

from annlab.report.failures import Failures
from annlab.report.private import without_folders
from annlab.settings.dataset import DatasetSettings
from annlab.settings.shell import command_line


@pytest.mark.parametrize("join", [command_line, shlex.join, list2cmdline])
@pytest.mark.parametrize(
    "folder", ["/home/ana/", "~/O'Neil, 2 (b)/", "C:\\Users\\Ana B\\", "\\\\server\\ana\\", "../x/"]
)
def test_a_command_keeps_all_but_its_folders(join, folder):
    def words(folder, place):
        return [
            *["annlab", "train", "--config-dir", place, f"run={place}", f"output={place}"],
            *[f"dataset.path={folder}a b.csv", f"+dataset.external={folder}e.csv"],
            f"dataset.files=[{{path:{folder}1.csv,m/s:2}},{folder}2.csv]",
            *[f"input={folder}n.csv", "dataset.target=Dose (mg/L)", "explain.surfaces=[a,w/c]"],
        ]

    data = DatasetSettings(files=[{"path": f"{folder}1.csv", "m/s": 2}, f"{folder}2.csv"])
    shown = without_folders(join(words(folder, folder + "x")), data)
    assert shown == command_line(words("", "DIR"))


def test_a_failure_names_its_folder_only_in_the_log(caplog):
    failures = Failures()
    failures.add("The figure a", FileNotFoundError(2, "No such file", "C:\\Users\\ana\\a.ttf"))
    assert failures == ["The figure a could not be made (FileNotFoundError)."]
    assert "ana" in caplog.text
