"""Column names."""

import unicodedata
from collections.abc import Collection, Sequence


def distinct_names(header: Sequence[str | None]) -> list[str]:
    """Trimmed names. A blank one becomes column_N, and a repeat gains _2, _3 and so on."""
    names = [" ".join((name or "").split()) or f"column_{i}" for i, name in enumerate(header, 1)]
    taken, last = set(names), dict[str, int]()
    for i, name in enumerate(names):
        if name in last:
            while names[i] in taken:
                last[name] += 1
                names[i] = f"{name}_{last[name]}"
            taken.add(names[i])
        last.setdefault(name, 1)
    return names


def plain_name(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).replace("_", " ").casefold().split())


def match_name(name: str, names: Collection[str]) -> str | None:
    """The name itself, or else the only one that differs in case, spaces or underscores alone."""
    if name in names:
        return name
    wanted = plain_name(str(name))
    alike = [other for other in names if plain_name(other) == wanted]
    return alike[0] if len(alike) == 1 else None
