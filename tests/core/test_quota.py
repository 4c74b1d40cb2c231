"""The command in a mock container: a namespace of its own, with plain files for /sys/fs/cgroup."""

import json
import os
import subprocess

import pytest

SHELL = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
CONTAINER = """mount -t tmpfs tmpfs /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir cpu
echo 50000 100000 > cpu.max; echo 50000 > cpu/cpu.cfs_quota_us; echo 100000 > cpu/cpu.cfs_period_us
"""


@pytest.mark.parametrize(
    ("setting", "flags", "threads"),
    [({}, [], 1), ({"OMP_NUM_THREADS": "2"}, [], 2), ({}, ["--threads", "3"], 3)],
)
def test_the_quota_is_only_a_default(program, setting, flags, threads):
    if subprocess.run([*SHELL, CONTAINER], check=False).returncode:
        pytest.skip("this user cannot mount")
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    command = [*SHELL, CONTAINER + '"$@"', "sh", program, "info", "--json", "--device=cpu", *flags]
    report = json.loads(subprocess.check_output(command, env=env | setting))
    assert report["cpu"]["threads"] == threads
