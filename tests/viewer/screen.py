"""A virtual X screen, and a viewer on it that gets real events and is judged by its pixels."""

import json
import os
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 900, 560
PANES = np.s_[88:528, 316:]
SIDEBAR = np.s_[44:528, :316]

RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
FAILURE_GROUND, WARNING_GROUND = (0x2A, 0x16, 0x18), (0x2A, 0x20, 0x14)
ACCENT = (0xF8, 0xA0, 0x4C)

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
# At this size a lone pane has room for just 200 x 150 pixels, from (324, 116).
ONE_PANE = "--size=532x306"
PANE = np.s_[116:266, 324:524]


def render(view, *arguments, **options):
    report = view.json("view", *arguments, "--screenshot", "shot.png", env=NO_DISPLAY, **options)
    return np.asarray(Image.open(view.folder / "shot.png")), report


def plain(colour, width=48, height=32):
    return np.full((height, width, 3), colour, np.uint8)


def where(pixels, colour):
    return (pixels == colour).all(axis=-1)


def area(pixels, colour):
    return int(where(pixels, colour).sum())


def shows(colour):
    """Whether the panes have a good patch of this colour."""
    return lambda pixels: area(pixels[PANES], colour) > 2000


def wait_until(condition, what="the condition"):
    limit = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < limit, f"waited in vain for {what}"
        time.sleep(0.02)


class Screen:
    def __init__(self, folder):
        self.framebuffer = folder / "Xvfb_screen0"
        self.server = subprocess.Popen(
            [
                *["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor"],
                *["-fbdir", folder, "-screen", "0", f"{2 * WIDTH}x{2 * HEIGHT}x24"],
            ],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.name = ":" + self.server.stdout.readline().strip()
        self.environment = os.environ | {"DISPLAY": self.name}

    def close(self):
        self.server.terminate()
        self.server.communicate()

    def send(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=60)

    def pixels(self):
        """The server keeps its screen in an XWD file."""
        dump = self.framebuffer.read_bytes()
        header = struct.unpack(">20I", dump[:80])
        start = header[0] + 12 * header[19]
        return np.frombuffer(dump, np.uint8, offset=start).reshape(header[5], -1, 4)[..., 2::-1]


class Window:
    """With no window manager it lies at the top left, and the keys go where the mouse is."""

    def __init__(self, screen, kasane, arguments, scale=1, **options):
        self.screen = screen
        self.scale = scale
        self.folder = kasane.folder
        self.rest()
        self.process = subprocess.Popen(
            [kasane.program, "view", *map(str, arguments), f"--size={WIDTH}x{HEIGHT}", "--json"],
            cwd=kasane.folder,
            env=screen.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )
        self.wait(lambda pixels: area(pixels, ACCENT) > 0)

    def pixels(self):
        return self.screen.pixels()[: HEIGHT * self.scale, : WIDTH * self.scale]

    def wait(self, condition):
        """Returns the first picture that meets the condition and was not caught half drawn."""
        seen = [None]

        def met():
            assert self.process.poll() is None, self.process.stderr.read()
            before, seen[0] = seen[0], self.pixels()
            return np.array_equal(before, seen[0]) and condition(seen[0])

        wait_until(met, "the picture")
        return seen[0]

    def wait_for_change(self, before, part=PANES):
        return self.wait(lambda pixels: not np.array_equal(pixels[part], before[part]))

    def wait_for_same(self, before, part=PANES):
        return self.wait(lambda pixels: np.array_equal(pixels[part], before[part]))

    def wait_for_result(self):
        """The first result brings the list of passes, with its bars."""
        return self.wait(lambda pixels: area(pixels[:, : 316 * self.scale], (186, 92, 140)) > 0)

    def keys(self, *names):
        self.screen.send("key", *names)

    def move(self, x, y):
        self.screen.send("mousemove", x * self.scale, y * self.scale)

    def rest(self):
        self.move(4, 4)

    def click(self, x, y, button=1, times=1):
        self.move(x, y)
        self.screen.send("click", "--repeat", times, "--delay", 5, button)

    def drag(self, start, end):
        self.move(*start)
        self.screen.send("mousedown", 1, "mousemove", *end, "mouseup", 1)

    def processor_ticks(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return int(fields[11]) + int(fields[12])

    def quit(self):
        self.keys("q")
        self.process.wait(60)
        assert self.process.returncode == 0, self.process.stderr.read()
        return json.loads(self.process.stdout.read())
