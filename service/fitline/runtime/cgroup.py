"""Ending one worker before Linux ends the whole container for want of memory.

Under cgroup v2, Kubernetes sets `memory.oom.group`. The kernel then kills every process of a
container that reaches its limit, and not just the one that `oom_score_adj` points to.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .pool import WORKER, Pool

CHECK_SECONDS = 0.02  # in which a worker can fill about 50 MB
FREEING_SECONDS = 0.2  # for another server's worker to end and give its memory back
MAX_SHARE = 0.9  # of the limit
# Of the kinds of memory in memory.stat, those that the kernel cannot take back. It can the rest,
# such as the cache of a large upload's file.
_UNRECLAIMABLE = ("anon", "shmem", "sock", "pagetables", "kernel_stack", "slab_unreclaimable")


@dataclass(frozen=True)
class Cgroup:
    folder: Path

    @classmethod
    def killed_whole(cls, root: Path = Path("/sys/fs/cgroup")) -> "Cgroup | None":
        """This process's cgroup, if the kernel would kill all of it at once."""
        with suppress(OSError):
            own = Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()
            for folder in (root / own, root):  # a container may see only its own, as the root
                setting = folder / "memory.oom.group"
                if setting.exists() and int(setting.read_text()):
                    return cls(folder)
        return None

    async def guard(self, pools: Sequence[Pool]) -> None:
        """Until cancelled, end the largest worker whenever memory is about to run out."""
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            with suppress(OSError):  # such as a moment with no file descriptor to spare
                if any(pool.has_workers for pool in pools) and self.is_nearly_full():
                    await self._free_memory(pools)

    async def _free_memory(self, pools: Sequence[Pool]) -> None:
        pid = self.largest_worker()
        for pool in pools:
            if await pool.free_memory(pid):
                return
        await asyncio.sleep(FREEING_SECONDS)

    def is_nearly_full(self) -> bool:
        limit = (self.folder / "memory.max").read_text().strip()  # a pod can be resized as it runs
        if limit == "max":
            return False
        used = 0
        for line in (self.folder / "memory.stat").read_text().splitlines():
            kind, size = line.split()
            if kind in _UNRECLAIMABLE:
                used += int(size)
        return used > MAX_SHARE * int(limit)

    def largest_worker(self) -> int:
        """The largest worker's process id, whichever server started it. 0 if there is none."""
        sizes = {}
        for pid in (self.folder / "cgroup.procs").read_text().split():
            with suppress(OSError):  # it may have ended just now
                if WORKER.encode() in Path("/proc", pid, "cmdline").read_bytes():
                    _, resident, shared, *_ = Path("/proc", pid, "statm").read_text().split()
                    sizes[int(pid)] = int(resident) - int(shared)
        return max(sizes, key=sizes.__getitem__, default=0)
