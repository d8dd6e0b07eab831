"""`warpt profile -- COMMAND`: it must be as though the shell had run it, and the counts true."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import document, run, unsanitized
from support.paths import REPOSITORY, SHARED, WARPT, needs_shared
from support.profile import profile, profiled, why
from support.running import wait_for

MIB = 1 << 20
KNOWN_WORK = """
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
static void* call(void* unused) { for (int i = 0; i < 100; ++i) getppid(); return unused; }
int main(void) {
  for (int i = 0; i < 1000; ++i) free(malloc(1024));
  const pid_t child = fork();
  if (child == 0) { memset(malloc(32 << 20), 1, 32 << 20); call(0); exit(0); }
  pthread_t thread;
  pthread_create(&thread, 0, call, 0);
  pthread_join(thread, 0);
  return waitpid(child, 0, 0) != child;
}
"""
# Runs a program as a container's default filter would, without perf events or ptrace.
FILTER = """
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char** words) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 1, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 1),
                                BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
                                BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, rules})) return 77;
  return execvp(words[1], words + 1);
}
"""


def build(program, *options, source=KNOWN_WORK):
    command = ["cc", "-O0", "-fno-builtin", "-pthread", *options, "-x", "c", "-", "-o", program]
    subprocess.run(command, input=source, text=True, check=True)
    return program


@pytest.fixture(scope="module")
def known_work(tmp_path_factory):
    return build(tmp_path_factory.mktemp("work") / "work")


def python(code):
    return ["--", sys.executable, "-I", "-S", "-c", code]


def is_gone(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@needs_shared
def test_has_every_key_of_cgp():
    source = next((SHARED / "seeds").glob("002*")).read_text()
    structs = {
        name: re.findall(r"pub (\w+): (?:\w+<)?(\w+)", body)
        for name, body in re.findall(r"pub struct (\w+) \{(.*?)\n\}", source, re.DOTALL)
    }
    ours = json.loads(run("schema", "profile").stdout)
    listed = json.loads(run("profile", "--list-metrics", "--format", "json").stdout)["metrics"]
    report = profile("--", "true")
    assert report["version"] == "2.0"
    assert len({metric["category"] for metric in listed}) == 28
    for category, kind in structs["FullProfile"]:
        assert category in report
        assert category in ours["properties"]
        keys = {metric["key"] for metric in listed if metric["category"] == category}
        assert {key for key, _ in structs.get(kind, ())} <= (keys or set(report[category]))


def test_the_metric_page_is_current():
    page = run("profile", "--list-metrics", "--format", "markdown").stdout
    stale = "run: warpt profile --list-metrics -o docs/metrics.md"
    assert page == (REPOSITORY / "docs/metrics.md").read_text(), stale


def test_input_output_and_status_are_the_commands():
    result = run("profile", "--", "sh", "-c", "tr a b; echo oops >&2; exit 42", input="a\0a")
    assert (result.returncode, result.stdout) == (42, "b\0b")
    assert result.stderr.startswith("oops\n")
    assert "exit status 42" in result.stderr
    as_json = run("profile", "--format", "json", "--", "echo", "--format", "--")
    assert as_json.stdout == "--format --\n"
    assert json.loads(as_json.stderr)["command"]["arguments"] == ["echo", "--format", "--"]
    assert json.loads(run("profile", "-o", "-", "--format", "json", "--", "true").stdout)["id"]


@pytest.mark.parametrize("options", [[], ["--syscalls"]])
def test_it_finds_its_signals_descriptors_and_variables_untouched(options):
    def start_oddly():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.close(0)

    def seen(*command):
        return subprocess.run(command, capture_output=True, preexec_fn=start_oddly).stdout

    signals = ["grep", "^Sig[BI]", "/proc/self/status"]
    for command in (signals, ["ls", "/proc/self/fd"], ["env"]):
        assert seen(WARPT, "profile", *options, "--", *command) == seen(*command) != b""


@pytest.mark.parametrize("options", [[], ["--syscalls"]])
def test_death_by_a_signal(options):
    report = profile(*options, "--", "sh", "-c", "kill -KILL $$", exits=137)
    assert report["command"]["signal"] == signal.SIGKILL
    assert report["muda"][0]["muda_type"] == "defects"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR2, signal.SIGKILL])
def test_signals_reach_it_and_nothing_is_left(number):
    code = (
        "import os, signal\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
        "print(flush=True); os._exit(signal.sigwait(signal.valid_signals()))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([WARPT, "profile", "--runs", "3", *python(code)], **pipes) as warpt:
        warpt.stdout.readline()
        listing = Path(f"/proc/{warpt.pid}/task/{warpt.pid}/children")
        children = wait_for(lambda: len(found := listing.read_text().split()) == 2 and found)
        warpt.send_signal(number)
        errors = warpt.communicate(timeout=60)[1]
    assert warpt.returncode == (-number if number == signal.SIGKILL else number)
    assert (b"Time" in errors) == (number != signal.SIGKILL)
    wait_for(lambda: all(map(is_gone, children)))


def test_ctrl_c_comes_once_and_the_terminal_stays_its_own():
    # warpt would pass a second SIGINT on before the SIGUSR1, whose number is higher.
    code = (
        "import os, signal; both = [signal.SIGINT, signal.SIGUSR1]\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, both)\n"
        "assert os.tcgetpgrp(0) == os.getpgrp(); print('ready', flush=True)\n"
        "signal.sigwait(both); print('got it', flush=True); os._exit(signal.sigwait(both))"
    )
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(WARPT, ["warpt", "profile", "-q", "-o", os.devnull, *python(code)])

    def read_until(text, seen=b""):
        while text not in seen:
            seen += os.read(terminal, 100)

    read_until(b"ready")
    os.write(terminal, b"\x03")
    read_until(b"got it")
    os.kill(pid, signal.SIGUSR1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == signal.SIGUSR1
    os.close(terminal)


def test_a_program_that_cannot_start(tmp_path):
    missing = run("profile", "--", tmp_path / "none")
    assert (missing.returncode, "command not found" in missing.stderr) == (127, True)
    assert run("profile", "--", tmp_path).returncode == 126


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "nothing to profile"),
        ("-w gemm --", "--workload does not go with a command"),
        ("--runs 0 --", "--runs"),
        ("--kernel k --", "--kernel needs"),
        ("--devices 99 --", "99"),
        ("--import /nonexistent.csv --", "nonexistent.csv"),
        ("--baseline /nonexistent.json --", "nonexistent.json"),
        ("-o /nonexistent/p.json --", "nonexistent"),
        ("--fail-on-regression 5 --baseline b.json --", "one run cannot show"),
        ("--root / --", "--root"),
    ],
)
def test_bad_usage_is_refused_before_it_runs(arguments, message):
    result = run("profile", *arguments.split(), *["echo", "ran"] * bool(arguments))
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_repeats_give_an_interval_and_stop_at_a_failure(tmp_path):
    log = tmp_path / "log"
    report = profile("--runs", 3, "--warmup", 2, "--", "sh", "-c", f"echo >> {log}; sleep 0.02")
    timing, times = report["timing"], report["command"]["runs_us"]
    assert (len(log.read_text()), timing["samples"], len(times)) == (5, 3, 3)
    assert min(times) > 20_000
    assert timing["wall_clock_time_us"] == pytest.approx(sum(times) / 3, rel=1e-4)
    half = timing["ci_95_high_us"] - timing["wall_clock_time_us"]
    assert half == pytest.approx(4.303 * timing["stddev_us"] / 3**0.5, rel=0.01, abs=1)
    failed = profile("--runs", 3, "--", "false", exits=1)["timing"]
    assert failed["samples"] == 1
    assert "one sample" in why(failed, "ci_95_low_us")


def test_counts_are_of_the_mean_run_children_included(known_work):
    report = profile("--runs", 2, "--heap", "--syscalls", "--", known_work)
    memory, calls = report["cpu_memory"], report["syscall"]
    assert 1001 <= memory["malloc_count"] <= 1010
    assert 1000 <= memory["free_count"] <= 1005
    assert memory["heap_allocated_mb"] == pytest.approx(33, abs=0.1)
    assert memory["heap_peak_mb"] == pytest.approx(32, abs=0.1)
    assert memory["memory_leaks_bytes"] == pytest.approx(32 * MIB, rel=0.01)
    assert memory["rss_peak_mb"] >= memory["rss_largest_process_mb"] > 31
    if calls["total_syscalls"] is None:
        pytest.skip(why(calls, "total_syscalls"))
    assert calls["syscall_breakdown"]["getppid"] == 200
    assert calls["syscall_breakdown"]["execve"] == 1
    assert calls["total_syscalls"] == sum(calls["syscall_breakdown"].values())


def test_what_was_not_counted_says_why(tmp_path):
    plain = profile("--no-counters", "--", "true")
    assert "--heap" in why(plain["cpu_memory"], "malloc_count")
    assert "--syscalls" in why(plain["syscall"], "total_syscalls")
    assert "--no-counters" in why(plain, "cpu_counters")
    assert why(plain, "metal") == "not_supported: there is no Metal runtime"
    static = profile("--heap", "--", build(tmp_path / "static", "-static"))
    assert "static" in why(static["cpu_memory"], "malloc_count")


def test_without_perf_events_or_ptrace_the_rest_is_measured(tmp_path, known_work):
    confined = [build(tmp_path / "filter", source=FILTER), WARPT, "profile", "--format", "json"]
    result = subprocess.run([*confined, "--syscalls", "--", known_work], capture_output=True)
    if result.returncode == 77:
        pytest.skip("this kernel has no system call filters")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stderr)
    assert "container" in why(report["observed"], "task_clock_seconds")
    assert why(report["syscall"], "total_syscalls").startswith("permission_denied")
    assert report["cpu_counters"] is None
    assert report["cpu_memory"]["rss_peak_mb"] > 31


def test_agrees_with_what_the_command_sees_of_itself(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    code = f"""
import os, resource, socket, time
os.sched_setaffinity(0, [{cpu}])
with open({str(tmp_path / "file")!r}, "wb") as file:
    file.write(bytes(4 << 20)); os.fsync(file.fileno())
with socket.socket(type=socket.SOCK_DGRAM) as own:
    own.bind(("127.0.0.1", 0)); own.sendto(bytes(50000), own.getsockname())
for _ in range(20): time.sleep(0.001)
while time.process_time() < 0.1: pass
print(*resource.getrusage(resource.RUSAGE_SELF), flush=True); os._exit(0)
"""
    report, result = profiled(*python(code))
    own = list(map(float, result.stdout.split()))
    observed = report["observed"]
    assert observed["user_seconds"] + observed["system_seconds"] >= own[0] + own[1] - 1e-4 > 0.09
    assert report["syscall"]["page_faults_minor"] == pytest.approx(own[6], abs=100)
    assert report["disk_io"]["disk_write_bytes"] == pytest.approx(512 * own[10], abs=65536)
    assert report["numa"]["voluntary_ctx_switches"] == pytest.approx(own[14], abs=10)
    assert report["numa"]["cpu_affinity_mask"] == hex(1 << cpu)
    assert report["network_io"]["loopback_bytes"] >= 50000
    if observed["task_clock_seconds"] is not None:
        assert observed["task_clock_seconds"] > 0.05


@unsanitized
def test_processes_that_live_together_are_added_up():
    code = """
import os, sys, time
files = [os.dup(0) for _ in range(100)]
child = os.fork()
held = b"x" * (40 << 20)
time.sleep(float(sys.argv[1]))
child and os.wait()
"""
    # They must last until the watcher has had a turn, however busy the machine.
    for seconds in (0.4, 2, 10):
        report = profile(*python(code), seconds, stdin=subprocess.DEVNULL)
        memory = report["cpu_memory"]
        if memory["rss_peak_mb"] > 80:
            break
    assert 40 < memory["rss_largest_process_mb"] < 80 < memory["rss_peak_mb"] < memory["vms_mb"]
    assert 206 <= report["disk_io"]["file_descriptors_open"] <= 210


def test_a_sleeper_is_waiting():
    report = profile("--", "sleep", "0.3")
    assert report["muda"][0]["muda_type"] == "waiting"
    assert report["muda"][0]["fix"]


def test_the_text_is_short_and_stays_text():
    text = run("profile", "--", "true", "\x1b[2J").stderr
    assert "\x1b" not in text
    assert re.search(r"^  Memory +[\d.]+ [KM]iB at most", text, re.MULTILINE)
    assert len(text.splitlines()) < 30
    assert "malloc_count" in run("profile", "-v", "--", "true").stderr


def test_a_command_that_became_slower_fails_the_gate(tmp_path):
    command = ["--runs", 3, "--", "sleep", "0.01"]
    report = profile(*command)
    report["timing"] |= {"wall_clock_time_us": 1e-3, "stddev_us": 1e-6}
    report["command"]["runs_us"] = [1e-3] * 3
    (saved := tmp_path / "baseline.json").write_text(json.dumps(report))
    change = profile("--baseline", saved, "--fail-on-regression", 5, *command, exits=1)[
        "regression"
    ]
    assert (change["verdict"], change["p_value"] < 0.05) == ("regression", True)
    assert profile("--baseline", saved, *command)["regression"]["regression_pct"] > 99
    other = run("profile", "--baseline", saved, "--", "echo", "ran")
    assert (other.returncode, other.stdout) == (2, "")
    # Only its arguments differ, which shows late. The profile is still written.
    assert "`sleep 0.01`, where this run is `sleep 0`" in why(
        profile("--baseline", saved, "--", "sleep", "0", exits=2), "regression"
    )


def test_a_baseline_that_cgp_wrote(tmp_path):
    def against(microseconds, exits):
        timing = {"wall_clock_time_us": microseconds, "samples": 50, "stddev_us": 0.0}
        saved = {"version": "2.0", "hardware": {}, "kernel": {"name": "true"}, "timing": timing}
        (tmp_path / "cgp.json").write_text(json.dumps(saved))
        gate = ["--baseline", tmp_path / "cgp.json", "--fail-on-regression", 5]
        return profile(*gate, "--runs", 5, "--", "true", exits=exits)["regression"]

    assert against(1e-3, exits=1)["verdict"] == "regression"
    faster = against(1e12, exits=0)
    assert (faster["verdict"], faster["baseline"], faster["unit"]) == ("improved", 1e12, "us")
    assert "cgp's" in faster["warnings"][-1]


def test_the_history_shows_it_as_it_was_shown(tmp_path):
    saved = tmp_path / "profile.json"
    shown = run("profile", "--runs", 2, "--heap", "-o", saved, "--", "sleep", "0.03").stderr
    assert run("history", "show", "--format", "json").stdout == saved.read_text()
    assert shown.startswith("sleep 0.03")
    assert run("history", "show").stdout.splitlines()[0] == shown.splitlines()[0]
    assert "mean of 2 runs" in run("history", "show").stdout
    assert "malloc_count" in run("history", "show", "--verbose").stdout
    run("profile", "--no-history", "--", "true")
    assert [entry["kind"] for entry in document("history")["runs"]] == ["profile"]
