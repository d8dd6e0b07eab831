"""python -m fuzz.campaign BUILD JOBS SECONDS [TARGET…]: libFuzzer on each, from its samples."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz.samples import SAMPLES, write_samples

build, jobs, seconds, *chosen = sys.argv[1:]


def has_finding(target):
    corpus = Path(build, "corpus", target)
    write_samples(target, corpus)
    options = [f"-max_total_time={seconds}", "-timeout=10", "-max_len=65536"]
    result = subprocess.run(
        [f"{build}/tests/fuzz/fuzzer", *options, f"-artifact_prefix={corpus}-", corpus],
        env=os.environ | {"WARPT_FUZZ_TARGET": target},
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    ending = result.stderr.splitlines()[-60 if result.returncode else -1 :]
    print(f"{target}: " + "\n".join(ending), flush=True)
    return bool(result.returncode)


targets = chosen or list(SAMPLES)
with ThreadPoolExecutor(int(jobs)) as pool:
    found = dict(zip(targets, pool.map(has_finding, targets), strict=True))
failed = [target for target in targets if found[target]]
sys.exit(f"findings in {', '.join(failed)}" if failed else 0)
