"""Run the scaling benchmark, fit its slopes and draw docs/scaling.svg."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

BENCH = Path(__file__).resolve().parent
FITTED_FROM = 64

with tempfile.TemporaryDirectory() as folder:
    report = Path(folder, "report.json")
    options = ["-q", f"--benchmark-json={report}", "--benchmark-max-time=0.3", "--benchmark-quiet"]
    subprocess.run(
        [sys.executable, "-m", "pytest", BENCH / "test_scaling.py", *options], check=True
    )
    results = json.loads(report.read_text())["benchmarks"]

series = {}
for result in results:
    info = result["extra_info"]
    series.setdefault(info["series"], []).append((info["rho"], result["stats"]["min"]))

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "dpk"})
figure, axes = plt.subplots(figsize=(6.4, 4.2), layout="constrained")
for name, points in series.items():
    rho, seconds = np.array(sorted(points)).T
    slope = np.polyfit(np.log(rho[rho >= FITTED_FROM]), np.log(seconds[rho >= FITTED_FROM]), 1)[0]
    axes.loglog(rho, seconds, "o-", label=f"{name}: slope {slope:.2f}")
    print(f"{name}: slope {slope:.2f}, {seconds[rho == 256][0] * 1e3:.2f} ms at rho = 256")
axes.set(xlabel="rho, the children of each wide node", ylabel="seconds for k(a, b)")
axes.set_xticks(rho, [f"{value:.0f}" for value in rho])
axes.set_xticks([], minor=True)
axes.legend()
figure.savefig(BENCH.parent / "docs/scaling.svg", metadata={"Date": None})
