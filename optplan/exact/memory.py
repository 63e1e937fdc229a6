"""How much memory this process, or a child of it, can count on."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_memory() -> int | None:
    """In bytes: the least of the machine's memory, `ulimit -v` and `-d`, and the cgroup's limit. None if unknown."""
    if sys.platform == "win32":
        return None
    import resource

    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    limits += [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *cgroup_limits(Path("/"))]
    return min(limit for limit in limits if limit > 0)


def cgroup_limits(root: Path) -> Iterator[int]:
    """Those of this process's group and of each group above it, under either version of cgroups."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            group, file = PurePosixPath(name.lstrip("/")), "memory.limit_in_bytes" if controllers else "memory.max"
            # A container sees its own group at the top, whatever that is called outside.
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((root / "sys/fs/cgroup" / controllers / folder / file).read_text())
