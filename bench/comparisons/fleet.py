"""`fleet report` on simulated fleets: its time and memory, what it finds, and whom it wrongs."""

import os
import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

from bench.method import ROUNDS, Bound, Case
from bench.programs import ANY_VERDICT, WARPT, output_of, warpt
from bench.simulated_fleet import Host, Simulator, mixed_fleet

MANY, MOST = 10_000, 100_000
FLEET_SIZE = 2000
FAULTS_OF_A_KIND = 20
Sources = tuple[float, float, float]
# Where the variance comes from: the host, the device and the run. With none from the run, a
# device's figures all say the same, and there is nothing to be gained from their mean.
NOISES: dict[str, Sources] = {"mixed noise": (1, 1, 1), "device noise": (0, 1, 0)}


@cache
def large_fleet() -> tempfile.TemporaryDirectory[str]:
    """MANY documents of their true size in `many`, and ten links to each of them in `most`."""
    folder = tempfile.TemporaryDirectory()
    simulator = Simulator(real=warpt("validate", "--quick", "--duration", 1))
    many, most = (
        simulator.write(Path(folder.name, "many"), mixed_fleet(MANY)),
        Path(folder.name, "most"),
    )
    most.mkdir()
    for file, rack in product(many.iterdir(), range(MOST // MANY)):
        os.link(file, most / f"r{rack}{file.name}")
    os.sync()
    return folder


def cost_of_report(figure: str, documents: int) -> float:
    folder = Path(large_fleet().name, "many" if documents == MANY else "most")
    saved = Path(large_fleet().name, "report.json")
    # Its verdict is not the point, and one healthy host in 10,000 may be accused.
    command = ["time", "-f", figure, *ANY_VERDICT, WARPT, "fleet", "report", folder]
    cost = float(output_of([*command, "--names-from-files", "--quiet", "-o", saved]).split()[-1])
    if f'"documents": {documents},' not in saved.read_text():
        raise RuntimeError("not every document was read")
    return cost / 1024 if figure == "%M" else cost


@dataclass
class Score:
    missed: int = 0
    healthy: int = 0
    accused: int = 0


def break_some(hosts: list[Host], slowdown: float, kinds: str, seed: int) -> dict[str, str]:
    """Gives some hosts a fault, and returns the device that each finding must name."""
    choose = random.Random(seed)
    faults: dict[str, str] = {}
    for kind in kinds.split():
        fit = [h for h in hosts if h.name not in faults and (kind == "node" or h.model.gpus == 8)]
        for host in choose.sample(fit, FAULTS_OF_A_KIND):
            faults[host.name] = {"node": "", "lost": "gpu"}.get(kind, f"gpu{choose.randrange(8)}")
            if kind == "lost":
                host.lost_gpus = 1
            else:
                host.speeds = {faults[host.name]: 1 - slowdown}
    return faults


def report_on(simulator: Simulator, hosts: list[Host]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return warpt("fleet", "report", simulator.write(Path(folder), hosts))


@cache
def score(deviation: float, noise: str, slowdown: float, kinds: str, fleets: int) -> Score:
    total = Score()
    for seed in range(fleets):
        hosts = mixed_fleet(FLEET_SIZE)
        faults = break_some(hosts, slowdown, kinds, seed)
        outliers = report_on(Simulator(deviation, seed, NOISES[noise]), hosts)["outliers"]
        named = {(found["host"], device) for found in outliers for device in ("", found["device"])}
        total.missed += len(set(faults.items()) - named)
        total.healthy += len(hosts) - len(faults)
        total.accused += len({host for host, _ in named} - set(faults))
    return total


def at_target(noise: str) -> Score:
    return score(0.02, noise, 0.15, "node gpu lost", ROUNDS)


def missed(noise: str) -> float:
    return at_target(noise).missed


def accused(noise: str) -> float:
    return 1000 * at_target(noise).accused / at_target(noise).healthy


def smallest_found(kind: str, noise: str) -> float:
    """The smallest slowdown, in percent, at which all of 100 are found in a fleet of 5%."""
    low, high = 8, 56
    while high - low > 1:
        middle = (low + high) // 2
        found = score(0.05, noise, middle / 100, kind, 100 // FAULTS_OF_A_KIND).missed == 0
        low, high = (low, middle) if found else (middle, high)
    return high


def cases() -> Iterator[Case]:
    at_most = partial(Bound, lower_is_better=True)
    name = f"fleet report of {MANY} documents"
    yield at_most(f"{name}, time", "s", partial(cost_of_report, "%e", MANY), 2)
    yield at_most(f"{name}, memory", "peak resident MiB", partial(cost_of_report, "%M", MANY), 500)
    name = f"fleet report of {MOST} documents"
    yield at_most(f"{name}, memory", "peak resident MiB", partial(cost_of_report, "%M", MOST), 1024)
    yield at_most(
        f"{name}, growth",
        "time for each, over that among a tenth as many",
        lambda: cost_of_report("%e", MOST) / MOST / (cost_of_report("%e", MANY) / MANY),
        1.25,
    )
    faults = 3 * FAULTS_OF_A_KIND * ROUNDS
    for noise in NOISES:
        name = f"fleet detection at 2%, {noise}"
        yield at_most(f"{name}, missed", f"of {faults} faults", partial(missed, noise), 0)
        yield at_most(f"{name}, accused", "of 1,000 healthy hosts", partial(accused, noise), 1)
        for kind in ("node", "gpu"):
            # No target was set; this one only keeps it from getting worse unseen.
            name = f"fleet smallest slowdown at 5%, {noise}, {kind}"
            yield at_most(name, "% slow", partial(smallest_found, kind, noise), 40)
