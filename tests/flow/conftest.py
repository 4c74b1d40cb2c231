"""The tests have the benchmark's scenes."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "bench/peers"))
