"""Times the whole table, puts it into docs/performance.md, and draws the chart."""

import re

import chart
import table
from compare import ROOT

if __name__ == "__main__":
    text = table.main([""])
    page = ROOT / "docs/performance.md"
    place = r"\| operation \| case \|.*(\n\|.*)+(\n\nOver the \d+ programs.*)?"
    page.write_text(re.sub(place, lambda _: text, page.read_text(), count=1))
    chart.main()
