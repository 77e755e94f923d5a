"""Markdown tables, printed row by row as the figures come in."""


def header(*columns: str) -> None:
    row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def rate(per_second: float) -> str:
    return f"{float(f'{per_second:.3g}'):,.0f}/s"


def milliseconds(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g} ms"


def mib(value: float) -> str:
    return f"{value:,.0f} MiB"
