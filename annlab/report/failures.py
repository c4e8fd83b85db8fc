"""A part of a report that fails is named, and costs no other."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from annlab.settings.errors import UserError, is_out_of_memory

Result = TypeVar("Result")


class Failures(list[str]):
    """A sentence for each part of a report that could not be made."""

    def attempt(self, what: str, work: Callable[..., Result], *arguments: Any) -> Result | None:
        """None if `work` fails. A UserError is the user's to mend, so it passes through."""
        try:
            return work(*arguments)
        except UserError:
            raise
        except Exception as error:
            self.add(what, error)
            return None

    def add(self, what: str, error: Exception) -> None:
        """The page is sent to others, so a cause that may name a folder is only logged."""
        cause = "" if {"/", "\\"}.intersection(str(error)) else f": {error}"
        cause, logged = type(error).__name__ + cause, str(error)
        if is_out_of_memory(error):
            cause = logged = "the computer ran out of memory"
        self.append(f"{what} could not be made ({cause}).")
        logging.getLogger("annlab").warning("In the report: %s failed: %s", what, logged)
        logging.getLogger("annlab").debug("Its traceback:", exc_info=error)
