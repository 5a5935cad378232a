"""How many cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

# Where each version of control groups is mounted, and the files that hold its quota and period.
_VERSION_2 = "", ("cpu.max",)
_VERSION_1 = "cpu", ("cpu.cfs_quota_us", "cpu.cfs_period_us")


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int:
    """The cores that affinity, a container's CPU limit and systemd's `CPUQuota` leave to this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min([cores, *_quotas(cgroups, membership)]), 1)


def _quotas(cgroups: Path, membership: Path) -> Iterator[int]:
    """The limit, in cores, of each control group that the process is in. A service is also bound by its slice."""
    for mount, files in _VERSION_2, _VERSION_1:
        own = _own_group(membership, controller=mount)
        for group in own, *own.parents:
            with suppress(OSError, ValueError):  # no such file, or "max"
                text = " ".join((cgroups / mount / group / name).read_text() for name in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.floor(quota / period)


def _own_group(membership: Path, controller: str) -> PurePosixPath:
    with suppress(OSError, ValueError):  # not Linux
        for line in membership.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                return PurePosixPath(group.lstrip("/"))
    return PurePosixPath()
