"""`quant` and `transformer`, as shares of their roofline bound."""

from collections.abc import Iterator
from functools import partial

from bench.method import Bound, Case, Comparison, Measure
from bench.programs import Cpus, cpu_flags, cpu_sets, likwid, mean_rate, percent_of_limit, warpt_run


def share_of_bound(cpus: Cpus, workload: str) -> float:
    return percent_of_limit(warpt_run(cpus, 1, "-w", workload)) / 100


def bytes_read(cpus: Cpus) -> float:
    return mean_rate(warpt_run(cpus, 0.4, "-w", "quant"), "bytes_per_iteration")


def plain_reads(cpus: Cpus) -> dict[str, Measure]:
    """The memory roof by another's measure, so that a low roof cannot flatter the kernels."""
    size = warpt_run(cpus, 0.01, "-w", "quant")["benchmark"]["bytes_per_iteration"]
    widths = {"avx512f": "_avx512", "avx": "_avx"}
    kernel = "load" + next((width for flag, width in widths.items() if flag in cpu_flags()), "")
    return {f"likwid {kernel}": partial(likwid, kernel, cpus, int(size / 1000), 16, "MByte/s")}


def cases() -> Iterator[Case]:
    for label, cpus in cpu_sets().items():
        for workload in ("quant", "transformer"):
            yield Bound(
                f"{workload} roofline, {label}",
                "share of the bound",
                partial(share_of_bound, cpus, workload),
                0.8,
            )
        yield Comparison(
            f"quant likwid, {label}",
            "GB/s",
            partial(bytes_read, cpus),
            partial(plain_reads, cpus),
            at_least=0.8,
        )
