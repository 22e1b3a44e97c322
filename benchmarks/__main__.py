"""Time fitline beside its peers and print one Markdown table. Needs Linux, two cores and wrk."""

import argparse
import os
import platform
import sys
import tempfile
import traceback
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    accuracy,
    automatic,
    intervals,
    isolation,
    kinds,
    routes,
    scale,
    serving,
    suite,
    training,
)
from benchmarks.report import HEADER
from benchmarks.run import Run

GROUPS = {
    "predict": serving.predict,
    "start": serving.start,
    "models": serving.many_models,
    "bulk": training.bulk,
    "train": training.train,
    "kinds": kinds.kinds,
    "library": kinds.library,
    "select": training.select,
    "descent": training.descent,
    "wide": training.wide,
    "busy": scale.busy,
    "loop": isolation.loop,
    "neighbours": isolation.neighbours,
    "memory": isolation.memory,
    "growth": isolation.growth,
    "scale": scale.scale,
    "auto": automatic.automatic,
    "suite": suite.suite,
    "coverage": intervals.coverage,
    "nist": accuracy.nist,
    "routes": routes.routes,
    "clients": routes.clients,
}
LIBRARIES = ["fitline", "scikit-learn", "pandas", "glum", "statsmodels", "onnxruntime", "fastapi"]
LIBRARIES += ["lightgbm", "catboost", "interpret-core"]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="check answers on small inputs")
    parser.add_argument(
        "--reference-data",
        type=Path,
        default=os.environ.get("REFERENCE_DATA"),
        help="folder with nist/ and suite/ (default: $REFERENCE_DATA)",
    )
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")

    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()},")
    print(", ".join(f"{name} {version(name)}" for name in LIBRARIES) + ".")
    if options.quick:
        print("Quick mode: the inputs are too small for these ratios to mean anything.")
    print(f"\n{HEADER}")
    failed = False
    for name in options.groups or GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                for row in GROUPS[name](Run(Path(scratch), options.quick, options.reference_data)):
                    print(row, flush=True)
            except Exception:
                traceback.print_exc()
                print(f"| {name} | **failed** | | | | |", flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
