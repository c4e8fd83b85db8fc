"""Limits on what is read, far above real use, so that a wrong file cannot fill the memory."""

from annlab.settings.errors import UserError

LIMITS = {
    "bytes": 500_000_000,  # of a file, and of a workbook once unpacked
    "cells": 50_000_000,
    "columns": 2_000,
    "categories": 500,  # in one column
}


def check_limit(where: str, count: int, what: str, remedy: str = "Use a smaller table.") -> None:
    if count > LIMITS[what]:
        raise UserError(f"{where} has {count:,} {what}; the limit is {LIMITS[what]:,}. {remedy}")


def check_shape(where: str, rows: int, columns: int) -> None:
    remedy = "Copy the table, and nothing around it, into a new file."
    check_limit(where, columns, "columns", remedy)
    check_limit(where, rows * columns, "cells", remedy)
