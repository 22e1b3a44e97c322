"""The memory guard, with real workers and a folder that stands for their cgroup."""

import asyncio
import os
import time

import psutil
import pytest
import uvloop

from fitline.api.service import Service
from fitline.errors import FitlineError
from fitline.runtime.cgroup import Cgroup
from fitline.settings import Settings

MIB = 2**20


def hold(context, size, release):
    memory = b"x" * size
    context.progress("holding", 0)
    while not release.exists():
        time.sleep(0.01)
    return len(memory)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "memory.oom.group").write_text("1\n")
    (tmp_path / "memory.max").write_text(f"{1000 * MIB}\n")
    (tmp_path / "memory.stat").write_text(f"anon {500 * MIB}\nfile {499 * MIB}\nshmem 0\n")
    return tmp_path


def test_only_a_cgroup_that_is_killed_whole_is_guarded(folder):
    assert Cgroup.killed_whole(folder) == Cgroup(folder)
    assert Cgroup.killed_whole(folder / "absent") is None
    (folder / "memory.oom.group").write_text("0\n")
    assert Cgroup.killed_whole(folder) is None


def test_cached_files_and_a_missing_limit_do_not_count(folder):
    assert not Cgroup(folder).is_nearly_full()
    (folder / "memory.stat").write_text(f"anon {500 * MIB}\nshmem {450 * MIB}\n")
    assert Cgroup(folder).is_nearly_full()
    (folder / "memory.max").write_text("max\n")
    assert not Cgroup(folder).is_nearly_full()


def test_near_the_limit_the_largest_task_fails_alone(folder, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", f"{os.getenv('PYTHONPATH', '')}:{request.config.rootpath}")
    release = folder / "release"

    class Measured(Cgroup):
        def is_nearly_full(self):
            return any(child.memory_info().rss > 300 * MIB for child in workers())

    def workers():
        return [each for each in psutil.Process().children() if "-P" in each.cmdline()]

    async def run():
        pool, holding = Service(Settings(store=str(folder))).trainers, asyncio.Semaphore(0)
        small, large = (
            asyncio.create_task(pool.follow(lambda *_: holding.release(), hold, size, release))
            for size in (MIB, 300 * MIB)
        )
        for _ in range(2):
            await holding.acquire()
        pids = [os.getpid(), *(each.pid for each in workers())]
        (folder / "cgroup.procs").write_text("\n".join(map(str, pids)))
        guard = asyncio.create_task(Measured(folder).guard([pool]))
        try:
            with pytest.raises(FitlineError, match="out_of_memory"):
                await large
            release.touch()
            assert await small == MIB
        finally:
            guard.cancel()
            await pool.close()

    uvloop.run(asyncio.wait_for(run(), 60))
