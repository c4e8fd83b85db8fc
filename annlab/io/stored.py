"""The values that a workbook stores, and how they read as text."""

from datetime import datetime, time, timedelta


class Percentage(float):
    """The 0.015 that is shown as 1.5%."""


def cell_text(value: object) -> str:
    if isinstance(value, Percentage):
        return f"{100 * value:.15g}%"
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 6), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{'0' * (seconds < 10)}{seconds:g}"
        return "-" * (value < timedelta()) + clock
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)
