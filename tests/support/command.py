"""Runs the real command."""

import json
import os
import subprocess

import pytest

from support.paths import WARPT

unsanitized = pytest.mark.skipif(
    "WARPT_SANITIZED" in os.environ, reason="sanitizers bring their own allocator and memory"
)


def run(*arguments, env=None, timeout=60, **options):
    return subprocess.run(
        [WARPT, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        timeout=timeout,
        **options,
    )


def document(*arguments, exits=(0, 1), **options):
    """The command's JSON, in which every null must have its reason."""
    result = run("--format", "json", *arguments, **options)
    assert result.returncode in exits, result.stderr
    return json.loads(result.stdout, object_hook=_explained)


def _explained(record):
    assert {key for key, value in record.items() if value is None} == set(record.get("absent", ()))
    return record


def findings(report, check_id):
    return [finding for finding in report["checks"] if finding["id"] == check_id]


def finding(report, check_id):
    """The one finding of that check. A warning or failure must give evidence and a next step."""
    (only,) = findings(report, check_id)
    if only["status"] in ("warn", "fail") and not only["summary"].startswith("required"):
        assert only["evidence"], only
        assert only["fix"], only
    return only


def alarms(report):
    return [finding for finding in report["checks"] if finding["status"] in ("warn", "fail")]
