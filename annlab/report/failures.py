"""A part of a report that fails is named, and costs no other."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from annlab.settings.errors import UserError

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
        self.append(f"{what} could not be made ({type(error).__name__}: {error}).")
        logging.getLogger("annlab").warning("In the report: %s", self[-1])
        logging.getLogger("annlab").debug("Its traceback:", exc_info=error)
