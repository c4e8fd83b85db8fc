"""State that has a leading member axis, and shrinks as members stop."""

from copy import copy
from typing import Self

import numpy as np


class PerMember:
    per_member: tuple[str, ...] = ()  # the attributes that have a member axis

    def __getitem__(self, members: np.ndarray | slice) -> Self:
        """The same state, for some of the members."""
        part = copy(self)
        for name in self.per_member:
            value = getattr(self, name)
            if isinstance(value, list):
                setattr(part, name, [item[members] for item in value])
            elif value is not None:
                setattr(part, name, value[members])
        return part
