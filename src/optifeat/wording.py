"""Numbers and names in sentences."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], last: str = "and", most: int = 8) -> str:
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def p_text(pvalue: float) -> str:
    return "<0.001" if pvalue < 0.001 else f"{pvalue:.3f}"


def p_equals(pvalue: float) -> str:
    return f"p = {p_text(pvalue)}".replace("= <", "< ")


def percent(share: float) -> str:
    return f"{100 * share:.4g} %"


def sentences(*parts: str) -> str:
    """Join the parts that are not empty."""
    return " ".join(filter(None, parts))


def one_line(text: str) -> str:
    """Turn line breaks and control characters into spaces."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
