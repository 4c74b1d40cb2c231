"""A camera, which is the mock in mock/camera.c, through the real ffmpeg."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


def test_a_camera_keeps_the_mode_that_it_is_set_to(kasane, ffmpeg):
    mock, camera, log = (kasane.folder / name for name in ("camera.so", "camera", "log"))
    source = Path(__file__).parent / "mock/camera.c"
    subprocess.run(
        ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", mock, "-ldl"], check=True
    )
    camera.write_bytes(bytes([127, 96, 127, 67]) * (640 * 16))  # 0x20C040 by Rec. 601
    env = os.environ | {
        "LD_PRELOAD": str(mock),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "MOCK_CAMERA": str(camera),
        "MOCK_CAMERA_LOG": str(log),
    }
    command = [kasane.program, "convert", camera, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as process:
        header = process.stdout.readline().split()
        assert process.stdout.readline() == b"FRAME\n"
        planes = np.frombuffer(process.stdout.read(3 * 1280 * 16), np.uint8).reshape(3, -1)
    assert set(log.read_text().splitlines()) == {"YUYV 1280x16 15/1"}
    assert header[1:4] == [b"W1280", b"H16", b"F15:1"]
    assert planes.mean(1) == pytest.approx([144, 89, 62], abs=1)  # by Rec. 709, as Y4M of this size
