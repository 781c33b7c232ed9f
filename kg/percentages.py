"""Shares as percentages, for the command line and the workbench."""


def format_percentage(share: float) -> str:
    """Add a decimal within one point of 0% or 100%, where rounding would read as none or all."""
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def format_interval(low: float, high: float) -> str:
    return f"{format_percentage(low).removesuffix('%')}–{format_percentage(high)}"
