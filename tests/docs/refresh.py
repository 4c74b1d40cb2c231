"""Writes the guides' pictures and the option reference: refresh.py PROGRAM SAMPLES."""

import sys
from pathlib import Path

import guides
import options_page
from PIL import Image

program, samples = (Path(word).resolve() for word in sys.argv[1:])
options_page.PAGE.write_text(options_page.text(program))
for page in guides.PAGES:
    guides.follow(page, samples, program)
    for name in guides.pictures_of(page):
        # Compressed further than Kasane does, to keep the repository small.
        Image.open(samples / name).save(guides.FOLDER / "images" / name, quality=80, optimize=True)
