"""The error that a user's mistake raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake that the user can mend. It says what was found, where, and what to type next."""


class Ambiguous(UserError):
    """A file that can be read in several ways. The setting `key` takes one of the `choices`."""

    def __init__(self, message: str, key: str = "", choices: Iterable[object] = ()) -> None:
        super().__init__(message)
        self.key, self.choices = key, [*map(str, choices)]


def unknown(what: str, name: object, valid: Iterable[str]) -> UserError:
    """The error for a name that is not among `valid`, with the nearest ones first."""
    choices = list(valid)
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = [by_lower[match] for match in get_close_matches(str(name).lower(), by_lower)]
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    shown = ", ".join(choices[:40]) + (", ..." if len(choices) > 40 else "")
    return UserError(f"Unknown {what} {name!r}.{hint} Choose from: {shown}.")
