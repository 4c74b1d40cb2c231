"""Every parallel region asks ks_team() for its threads, by way of core/threads.h."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_each_region_says_how_many_threads_it_wants():
    sources = [*(ROOT / "engine").rglob("*.[ch]"), *(ROOT / "cpu_ref").rglob("*.[ch]")]
    text = "".join(path.read_text() for path in sources).replace("\\\n", "")
    regions = re.findall(r"#pragma omp parallel.*", text)
    assert len(regions) > 50
    assert not [region for region in regions if "num_threads(" not in region]


def test_each_file_with_a_region_includes_the_header(program):
    archive = program.parents[1] / "lib/libkasane_engine.a"
    members = subprocess.check_output(["nm", archive], text=True).strip().split("\n\n")
    parallel = [member for member in members if re.search("GOMP_parallel|kmpc_fork", member)]
    assert len(parallel) > 50
    assert not [member.split()[0] for member in parallel if "ks_team" not in member]
