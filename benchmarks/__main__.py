"""Every speed benchmark in turn: ``python -m benchmarks``. Run nothing else meanwhile."""

import subprocess
import sys

for name in ("photos", "video", "camera", "pages", "scale", "masks", "methods", "results"):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
