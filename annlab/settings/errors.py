"""The error that a user's mistake raises."""

from collections.abc import Iterable
from difflib import get_close_matches

OUT_OF_MEMORY = (
    "The computer ran out of memory. Close other programs, or use fewer rows or inputs. In "
    "training, dataset.ignore leaves inputs out, model.members=1 makes a smaller model, and "
    "device=cpu helps if it was the GPU that filled."
)


class UserError(ValueError):
    """A mistake that the user can mend. It says what was found, where, and what to type next."""


class Ambiguous(UserError):
    """A file that can be read in several ways. The setting `key` takes one of the `choices`."""

    def __init__(self, message: str, key: str = "", choices: Iterable[object] = ()) -> None:
        super().__init__(message)
        self.key, self.choices = key, [*map(str, choices)]


class Leak(UserError):
    """Some of the `inputs` give a target away. Listing them all says that they are known first."""

    def __init__(self, message: str, inputs: Iterable[object] = ()) -> None:
        super().__init__(message)
        self.inputs = [*map(str, inputs)]


def is_out_of_memory(error: BaseException) -> bool:
    """Torch raises a RuntimeError, which on the CPU only its words tell from any other."""
    words = ("DefaultCPUAllocator", "out of memory", "bad_alloc", "bad allocation")
    said = isinstance(error, RuntimeError) and any(each in str(error) for each in words)
    return said or isinstance(error, MemoryError)


def unknown(what: str, name: object, valid: Iterable[str]) -> UserError:
    """The error for a name that is not among `valid`, with the nearest ones first."""
    choices = list(valid)
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = [by_lower[match] for match in get_close_matches(str(name).lower(), by_lower)]
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    shown = ", ".join(choices[:40]) + (", ..." if len(choices) > 40 else "")
    return UserError(f"Unknown {what} {name!r}.{hint} Choose from: {shown}.")
