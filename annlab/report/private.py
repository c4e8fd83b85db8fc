"""A report is sent to others, so its command names files without their folders."""

from pathlib import PureWindowsPath

from annlab.settings.dataset import DatasetSettings
from annlab.settings.runs import data_paths
from annlab.settings.shell import command_line, words_of

QUOTES = ("'", '"')


def without_folders(commands: str, data: DatasetSettings) -> str:
    """`commands` has one on each line. `data` tells which parts of a list are paths."""
    paths = sorted(data_paths(data.files, data.external), key=len, reverse=True)
    lines = []
    for words in map(words_of, commands.splitlines()):
        shown = [
            "DIR" if before == "--config-dir" else _argument(word, paths)
            for before, word in zip(["", *words], words)
        ]
        lines.append(command_line(shown))
    return "\n".join(lines)


def _argument(word: str, paths: list[str]) -> str:
    key, _, text = word.partition("=")
    setting = key.lstrip("+")
    if setting in ("run", "output") or (text and setting.endswith((".dir", "-dir"))):
        return f"{key}=DIR"
    if not setting.startswith(("input", "dataset.path", "dataset.files", "dataset.external")):
        return word
    if text.startswith(("[", "{")) and any(path in text for path in paths):
        for path in paths:
            text = text.replace(path, _name(path))
        return f"{key}={text}"
    return f"{key}={_name(text[1:-1] if text.startswith(QUOTES) else text)}"


def _name(path: str) -> str:
    return PureWindowsPath(path).name  # which parts a path at either kind of slash
