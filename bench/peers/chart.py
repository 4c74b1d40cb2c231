"""Draws docs/performance.svg from the table in docs/performance.md."""

from collections import defaultdict

from compare import ROOT
from matplotlib import pyplot

KINDS = {  # how each kind of row is drawn
    "another case": {"color": "#9aa5b1", "marker": "|", "s": 60},
    "command": {"color": "#2e8b57", "marker": "s", "s": 18},
    "AVX2": {"color": "#d9730d", "marker": "D", "s": 18},
    "usual": {"color": "#1f5fa8", "marker": "o", "s": 30},
}


def main() -> None:
    points: dict[str, list[tuple[float, str]]] = defaultdict(list)
    lines = (ROOT / "docs/performance.md").read_text().partition("| operation | case |")[2]
    for line in lines.partition("\n\n")[0].splitlines()[2:]:
        operation, case, _, _, ratio, *_ = (cell.strip(" *") for cell in line.split("|")[1:])
        kind = case.partition(":")[0]
        points[kind if kind in KINDS else "another case"].append((float(ratio), operation))

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kasane", "font.size": 9})
    order = [operation for _, operation in sorted(points["usual"])]
    figure, axes = pyplot.subplots(figsize=(8, 1 + 0.2 * len(order)), layout="constrained")
    for kind in filter(points.get, KINDS):
        ratios, operations = zip(*points[kind], strict=True)
        axes.scatter(ratios, [*map(order.index, operations)], label=kind, zorder=2, **KINDS[kind])
    ticks = [0.5, 1, 2, 5, 10, 20, 50, 100, 200]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_yticks(range(len(order)), order)
    axes.set(xlabel="times as fast as the fastest peer, on the CPU", ylim=(-1, len(order)))
    axes.axvline(1, color="#444", linewidth=1)
    axes.axvline(2, color="#444", linewidth=1, linestyle="--")
    axes.grid(axis="y", color="#eee")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", reverse=True)
    figure.savefig(ROOT / "docs/performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
