"""Commands are printed so that they can be pasted into cmd.exe, PowerShell, bash or zsh."""

import os
import re
import shlex
from collections.abc import Iterable
from subprocess import list2cmdline

_QUOTED = re.compile(r""""((?:\\"|[^"])*)"|'([^']*)'""")


def typed(argument: str) -> str:
    """One whole argument, in double quotes if it needs any: cmd.exe keeps single ones as text."""
    if re.fullmatch(r"[\w+=:./-]+", argument):
        return argument
    if not re.search(r'["$`!]|\\(\\|$)', argument):
        return f'"{argument}"'
    # No spelling of these means the same in every shell, so it is this system's.
    return list2cmdline([argument]) if os.name == "nt" else shlex.quote(argument)


def command_line(arguments: Iterable[str]) -> str:
    return " ".join(map(typed, arguments))


def words_of(command: str) -> list[str]:
    """The arguments of a printed command, from any system: a backslash may be part of a path."""
    words = re.findall(rf"((?:{_QUOTED.pattern}|\S)+)", command)
    return [_QUOTED.sub(lambda m: m[2] or m[0][1:-1].replace('\\"', '"'), w) for w, *_ in words]
