"""Sizes in bytes, as people write them."""

import re

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

_UNITS = {"GiB": GIB, "MiB": MIB, "KiB": KIB, "B": 1}


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)(GiB|MiB|KiB|B)", text)
    if not match:
        raise ValueError(f"{text!r} is not a size such as 256MiB or 2.5GiB")
    return int(float(match[1]) * _UNITS[match[2]])


def format_size(size: int) -> str:
    name = next((name for name, unit in _UNITS.items() if size >= unit), "B")
    return f"{size / _UNITS[name]:g}{name}"
