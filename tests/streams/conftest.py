"""Y4M by an independent reader and writer, and ffmpeg on local files and its own test sources."""

import json
import os
import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image


class Y4m:
    @staticmethod
    def pack(frames, fields="F30000:1001 Cmono"):
        """A frame is a grey array, or a tuple of planes."""
        frames = [frame if isinstance(frame, tuple) else (frame,) for frame in frames]
        height, width = frames[0][0].shape
        body = (b"FRAME\n" + b"".join(plane.tobytes() for plane in frame) for frame in frames)
        return f"YUV4MPEG2 W{width} H{height} {fields}\n".encode() + b"".join(body)

    @staticmethod
    def unpack(stream):
        """The header's fields by letter, and the luma of 8-bit frames, which must all be whole."""
        header, _, body = stream.partition(b"\n")
        signature, *words = header.decode().split()
        assert signature == "YUV4MPEG2"
        fields = {word[0]: word[1:] for word in words}
        width, height = int(fields["W"]), int(fields["H"])
        chroma = {"mono": 0, "444": width * height, "420jpeg": -(-width // 2) * -(-height // 2)}
        frames = np.frombuffer(body, np.uint8).reshape(
            -1, 6 + width * height + 2 * chroma[fields["C"]]
        )
        assert all(frame[:6].tobytes() == b"FRAME\n" for frame in frames)
        return fields, frames[:, 6 : 6 + width * height].reshape(-1, height, width)


@pytest.fixture
def y4m():
    return Y4m


@pytest.fixture
def piped(kasane):
    """Runs the command with bytes on its standard input and output."""

    def run(stream, *arguments, status=0):
        done = subprocess.run(
            [kasane.program, *map(str, arguments)],
            input=stream,
            cwd=kasane.folder,
            capture_output=True,
            check=False,
            timeout=60,
        )
        assert done.returncode == status, done.stderr
        return done.stdout, done.stderr.decode()

    return run


@pytest.fixture(scope="session")
def photo(assets):
    return np.asarray(Image.open(assets / "camera.png"))


@pytest.fixture
def clip(photo):
    return np.array([photo[100 + 2 * i : 164 + 2 * i, 200 + i : 296 + i] for i in range(5)])


class Watched(NamedTuple):
    times: np.ndarray
    brightness: np.ndarray
    sound: np.ndarray | None

    @property
    def seconds_of_sound(self):
        return len(self.sound) / 8000

    @property
    def lag(self):
        """Of the first beep behind the first flash."""
        (beeps,), (flashes,) = np.nonzero(self.sound > 2000), np.nonzero(self.brightness > 240)
        return beeps[0] / 8000 - self.times[flashes[0]]


class Ffmpeg:
    H264 = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p"

    @staticmethod
    def clapper(seconds, at):
        """Two inputs: 30 frames a second with a flash, and silence with a beep at that time."""
        now = f"gte(t,{at - 0.001})*lt(t,{at + 0.2})"
        return (
            f"-f lavfi -i testsrc2=s=96x64:r=30:d={seconds},drawbox=c=white:t=fill:enable='{now}' "
            f"-f lavfi -i aevalsrc='{now}*sin(3000*t)/2':s=48000:d={seconds}"
        )

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, arguments, program="ffmpeg"):
        command = [program, "-v", "error", *arguments.split()]
        done = subprocess.run(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
        assert done.stderr == b""
        return done.stdout

    def streams(self, name):
        """This decodes every frame."""
        report = self(f"-count_frames -show_streams -of json {name}", "ffprobe")
        return json.loads(report)["streams"]

    def watch(self, name, sound=True):
        """Each frame's time and brightness, and the sound at 8 kHz from the start of the file."""
        picture = (
            "-map 0:v -fps_mode passthrough -enc_time_base 1/1000000 -vf scale=1:1,format=gray"
        )
        track = "-map 0:a:0 -af aresample=8000:async=1:first_pts=0 -ac 1 -f s16le -y sound.raw"
        lines = self(f"-v quiet -i {name} {picture} -f framecrc - {track * sound}").splitlines()
        rows = [line.split(b",") for line in lines if not line.startswith(b"#")]
        return Watched(
            np.array([int(row[2]) / 1e6 for row in rows]),
            np.array([int(row[5], 16) % 256 for row in rows]),  # the checksum of one byte
            np.fromfile(self.folder / "sound.raw", "<i2") if sound else None,
        )

    def planes(self, name, layout="yuv420p"):
        return np.frombuffer(self(f"-i {name} -pix_fmt {layout} -f rawvideo -"), np.uint8)


@pytest.fixture
def ffmpeg(tmp_path):
    if not shutil.which("ffmpeg"):
        assert not os.environ.get("CI"), "no ffmpeg"
        pytest.skip("no ffmpeg")
    return Ffmpeg(tmp_path)
