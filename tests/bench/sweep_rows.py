"""Rows that look for cliffs: the training set from ever more files of a kind, on each device and with -D auto."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import combinations

from harness import REPEATS, Bench, Corpus, Result, Rows, Run, Target
from runs import Batch, median_of

KINDS = ("jpg", "small", "fine", "phone", "huge", "progressive", "product", "scan")
NO_CLIFF, AUTO_IS_NEAR = Target(0.9), Target(1.25, at_most=True)

Cell = tuple[str, int]  # a device and a count of files


class Sweep:
    """The CPU drops out after a run longer than `bench.longest`."""

    def __init__(self, bench: Bench, kind: str) -> None:
        bench.require_device("gpu")
        self.bench, self.kind = bench, kind
        self.runs: dict[Cell, list[Run]] = defaultdict(list)
        devices = ["cpu", "gpu", "auto"]
        for count in bench.counts:
            for device in devices:
                self.run_once((device, count))
            if "cpu" in devices and self.seconds(("cpu", count)) > bench.longest:
                devices.remove("cpu")

    def run_once(self, cell: Cell) -> None:
        self.runs[cell].append(Batch("training", cell[0], Corpus(cell[1], self.kind)).run(self.bench))

    def seconds(self, cell: Cell) -> float:
        return median_of(self.runs[cell]).seconds

    def describe(self, cell: Cell) -> str:
        return f"-D {cell[0]} {self.seconds(cell):.2f} s, {cell[1]:,} files"

    def worst(self, pairs: Sequence[tuple[Cell, Cell]], target: Target) -> Result:
        """By the first's time over the second's. Starting CUDA varies, so a miss is judged by medians."""
        while True:
            pair = min(pairs, key=lambda pair: target.margin(self.seconds(pair[0]) / self.seconds(pair[1])))
            ratio = self.seconds(pair[0]) / self.seconds(pair[1])
            unsure = [cell for cell in pair if len(self.runs[cell]) < REPEATS]
            if target.margin(ratio) >= 1 or not unsure:
                return Result(self.describe(pair[0]), self.describe(pair[1]), ratio)
            for cell in unsure * (REPEATS - 1):
                self.run_once(cell)

    def print_times(self) -> None:
        for device in "cpu", "gpu", "auto":
            times = (f"{cell[1]}: {self.seconds(cell):.2f}" for cell in self.runs if cell[0] == device)
            print(f"  ({self.kind}, seconds by files, -D {device}: {', '.join(times)})")


@cache
def sweep_of(bench: Bench, kind: str) -> Sweep:
    sweep = Sweep(bench, kind)
    sweep.print_times()
    return sweep


def more_against_fewer(bench: Bench, kind: str) -> Result:
    sweep = sweep_of(bench, kind)
    return sweep.worst([(more, fewer) for fewer, more in combinations(sweep.runs, 2) if more[0] == fewer[0]], NO_CLIFF)


def auto_against_devices(bench: Bench, kind: str) -> Result:
    sweep = sweep_of(bench, kind)
    return sweep.worst([(("auto", cell[1]), cell) for cell in sweep.runs if cell[0] != "auto"], AUTO_IS_NEAR)


ROWS: Rows = {
    f"sweep-{kind}-{name}": (partial(compare, kind=kind), target)
    for kind in KINDS
    for name, compare, target in (("cliff", more_against_fewer, NO_CLIFF), ("auto", auto_against_devices, AUTO_IS_NEAR))
}
