"""Multiply-adds, against the cores' limit and likwid-bench's widest kernel."""

from collections.abc import Iterator
from functools import partial

from bench.method import Bound, Case, Comparison, Measure
from bench.programs import Cpus, cpu_flags, cpu_sets, likwid, mean_rate, percent_of_limit, warpt_run


def ours(cpus: Cpus, precision: str) -> float:
    run = warpt_run(cpus, 0.4, "-w", "peak", "--precision", precision)
    return mean_rate(run, "flops_per_iteration")


def share_of_limit(cpus: Cpus, precision: str) -> float:
    return percent_of_limit(warpt_run(cpus, 0.4, "-w", "peak", "--precision", precision)) / 100


def peers(cpus: Cpus, precision: str) -> dict[str, Measure]:
    widths = {"avx512f": "_avx512_fma", "fma": "_avx_fma", "sse2": "_sse"}
    widest = next((width for flag, width in widths.items() if flag in cpu_flags()), "")
    kernel = "peakflops" + ("_sp" if precision == "fp32" else "") + widest
    return {f"likwid {kernel}": partial(likwid, kernel, cpus, 16 * len(cpus), 500_000, "MFlops/s")}


def cases() -> Iterator[Case]:
    for precision in ("fp32", "fp64"):
        for label, cpus in cpu_sets().items():
            share = partial(share_of_limit, cpus, precision)
            yield Bound(f"peak {precision} limit, {label}", "share of the limit", share, 0.99)
            yield Comparison(
                f"peak {precision}, {label}",
                "GFLOP/s",
                partial(ours, cpus, precision),
                partial(peers, cpus, precision),
                at_least=0.99,
            )
