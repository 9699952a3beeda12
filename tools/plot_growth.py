"""Draws docs/growth.svg from `fabric-lab bench --simulate N ... -o json` on standard input. It needs matplotlib."""

import json
import sys

from matplotlib import pyplot, ticker

COSTS = {"switch_cpu_seconds": "CPU time", "switch_memory_mb": "memory", "switch_received_mb": "bytes received"}

fabrics = json.load(sys.stdin)["fabrics"]
sizes = [fabric["switches"] for fabric in fabrics]
pyplot.rcParams["svg.fonttype"] = "none"
figure, axes = pyplot.subplots(figsize=(7, 3.8), layout="constrained")
axes.plot(sizes, [size / sizes[0] for size in sizes], "--", color="grey", label="in proportion to the switches")
for (name, label), marker in zip(COSTS.items(), "os^", strict=True):
    axes.plot(sizes, [fabric[name] / fabrics[0][name] for fabric in fabrics], marker=marker, label=label)
axes.set(title="What a cold start costs one leaf", xlabel="Switches in the fabric", ylim=0, xticks=sizes)
axes.set_ylabel(f"Times the cost at {sizes[0]} switches")
axes.yaxis.set_major_locator(ticker.MaxNLocator(integer=True))
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False)
figure.savefig(sys.argv[1], metadata={"Date": None, "Creator": None})
