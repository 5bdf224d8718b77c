"""The benchmark's table and its chart."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from harness import Result, Target

Measured = tuple[str, Result, Target | None]

MET, MISSED = "#4477aa", "#cc3311"
INCHES_A_ROW = 0.17


def print_line(name: str, ours: str, peer: str, ratio: str, target: str) -> None:
    print(f"{name:23} {ours:35} {peer:41} {ratio:>6}  {target}".rstrip(), flush=True)


def print_row(name: str, result: Result, target: Target | None) -> None:
    ratio = "" if result.ratio is None else f"{result.ratio:.2f}"
    goal = str(target) if target and (ratio or result.peer) else ""
    if target and result.ratio is not None:
        goal = f"{goal:7} {'met' if target.margin(result.ratio) >= 1 else 'MISSED'}"
    print_line(name, result.ours, result.peer, ratio, goal)


def draw_chart(rows: Sequence[Measured], title: str, path: Path) -> None:
    """A bar for each row that has a figure and a target, with the narrowest margin at the top."""
    bars = sorted(
        (target.margin(result.ratio), name, f"{result.ratio:.2f} for {target}")
        for name, result, target in rows
        if target and result.ratio is not None
    )
    if not bars:
        return
    if not importlib.util.find_spec("matplotlib"):
        print("\nNo chart: it needs matplotlib for Python.")
        return
    from matplotlib.figure import Figure

    margins, names, labels = zip(*bars, strict=True)
    figure = Figure(figsize=(8, 1.3 + INCHES_A_ROW * len(bars)), layout="constrained")
    axes = figure.subplots()
    axes.set_xscale("log", base=2)
    left, right = min(0.5, max(margins[0], 1 / 16)), 2 * max(margins[-1], 1)
    colours = [MET if margin >= 1 else MISSED for margin in margins]
    axes.barh(names, [max(margin, left) - 1 for margin in margins], left=1, color=colours)
    for row, (margin, label) in enumerate(zip(margins, labels, strict=True)):
        axes.annotate(label, (max(margin, 1), row), (4, 0), textcoords="offset points", va="center", fontsize=7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xlim=(left, right), ylim=(len(bars) - 0.4, -0.6), xlabel="times better than the target")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="y", labelsize=8, length=0)
    axes.set_title(title, fontsize=9)
    figure.savefig(path)
    print(f"\nThe chart is {path}.")
