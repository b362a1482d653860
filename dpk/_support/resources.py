"""How much memory and how many cores this process may use, inside a container or not."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# Asking the system costs more than a result this small is worth.
_ALWAYS_FITS = 2**26
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield the folders of Linux's control groups that may limit this process, version 1 or 2."""
    for entry in _words(_MEMBERSHIP):
        _, controllers, name = [*entry.split(":", 2), "", ""][:3]
        if not controllers or controller in controllers.split(","):
            root = _CGROUPS / (controllers and controller)
            for folder in Path(name), *Path(name).parents:
                yield root / str(folder).lstrip("/")


def _room_in_groups() -> Iterator[int]:
    for folder in _control_groups("memory"):
        limit = _words(folder / "memory.max") or _words(folder / "memory.limit_in_bytes")
        used = _words(folder / "memory.current") or _words(folder / "memory.usage_in_bytes")
        if limit and used and limit[0].isdecimal():
            words = _words(folder / "memory.stat")
            counts = dict(zip(words[::2], words[1::2], strict=False))
            # Cached files count as used, but give way.
            cached = sum(
                int(counts.get(f"total_{name}", counts.get(name, 0)))
                for name in ("inactive_file", "active_file")
            )
            yield int(limit[0]) - int(used[0]) + cached


def fits_in_memory(n_bytes: float) -> bool:
    if n_bytes <= _ALWAYS_FITS:
        return True
    import psutil

    return bool(n_bytes <= min([psutil.virtual_memory().available, *_room_in_groups()]))


def check_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Refuse a result that cannot fit, rather than let the system kill the process."""
    if not fits_in_memory(n_bytes):
        gigabytes = n_bytes / 1e9
        size = f"{gigabytes:,.1f}" if gigabytes < 1e9 else f"{gigabytes:.1e}"
        raise MemoryError(f"{what} needs {size} GB, more memory than is free; {way_out}")


@cache
def _cpu_quotas() -> list[int]:
    quotas = []
    for folder in _control_groups("cpu"):
        words = _words(folder / "cpu.max") or [
            word for name in ("quota", "period") for word in _words(folder / f"cpu.cfs_{name}_us")
        ]
        if len(words) == 2 and words[0].isdecimal():
            quotas.append(math.ceil(int(words[0]) / int(words[1])))
    return quotas


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return min([len(affinity(0)) if affinity else os.cpu_count() or 1, *_cpu_quotas()])
