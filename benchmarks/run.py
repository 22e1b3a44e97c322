"""How large the inputs are in this run, and how they are timed."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.testing import assert_allclose

SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[:2]
# Equal models differ by rounding and by the peers' token penalty; the noise in the data is 1.
SAME_MODEL = 1e-6


def check(answer: Any, expected: Any) -> None:
    assert_allclose(answer, expected, rtol=0, atol=SAME_MODEL, equal_nan=False)


def once(work: Callable[[], Any]) -> tuple[Any, float]:
    """The answer, and the milliseconds that it took."""
    start = time.perf_counter()
    return work(), (time.perf_counter() - start) * 1000


@dataclass(frozen=True)
class Run:
    scratch: Path
    quick: bool
    reference_data: Path | None

    def size(self, full: int) -> int:
        return full // 50 if self.quick else full

    @property
    def seconds(self) -> int:
        return 1 if self.quick else 3

    def time(self, work: Callable[[], Any], verify: Callable[[Any], object]) -> float:
        """Least milliseconds of `work`, after a first call whose answer `verify` must accept.
        A median would charge a peer for the system's page faults, which come and go.
        A first call of over ten seconds gains nothing from warming up, and stands as it is."""
        answer, first = once(work)
        verify(answer)
        if self.quick or first > 10_000:
            return first
        times: list[float] = []
        while len(times) < 5 or (sum(times) < 3000 and len(times) < 25):
            times.append(once(work)[1])
        return min(times)

    def load(self, url: str, body: bytes) -> tuple[float, float]:
        """Requests a second and p99 in milliseconds, from wrk on a core of its own."""
        file = self.scratch / "body.json"
        file.write_bytes(body)
        wrk = ["taskset", "-c", str(LOAD_CORE), "wrk", "-t1", "-c16", "--timeout", "10s"]
        wrk += ["-s", Path(__file__).with_name("post.lua")]
        for seconds in [1] if self.quick else [1, self.seconds]:  # The first warms up.
            output = subprocess.check_output([*wrk, f"-d{seconds}s", url, "--", file])
            rate, p99, failures = json.loads(output.splitlines()[-1])
            assert not failures, f"{failures} requests to {url} failed"
        return rate, p99
