"""A made-up stereo rig: what its cameras see of a wall, and its calibration in each format."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

SIZE = 240, 160
WALL = 1.5  # metres ahead of the left camera
NORMAL = np.array([0, 0.35, 1])  # it leans, so that its disparities have every fraction of a pixel
RADIAL = [-0.28, 0.07, 0.002, -0.001, 0.01], [-0.25, 0.05, -0.001, 0.003, 0.0]
FISHEYE = [-0.02, -0.007, 0.002, -0.001], [-0.03, 0.005, -0.001, 0.0004]


@dataclass
class Rig:
    distortion: tuple = RADIAL
    fisheye: bool = False
    turn: tuple = (0.02, -0.03, 0.015)
    shift: tuple = (-0.11, 0.004, -0.003)
    K: list = field(
        default_factory=lambda: [
            np.array([[180.5, 0, 117.25], [0, 179.5, 82.5], [0, 0, 1]]),
            np.array([[182.0, 0, 123.75], [0, 181.25, 77.0], [0, 0, 1]]),
        ]
    )

    def __post_init__(self):
        self.D = [np.array([each], float) for each in self.distortion]
        self.R = cv2.Rodrigues(np.array(self.turn, float))[0]
        self.T = np.array(self.shift, float)[:, None]
        self.motion = np.block([[self.R, self.T], [0, 0, 0, 1]])
        self.api = cv2.fisheye if self.fisheye else cv2

    def rectify(self, flags=cv2.CALIB_ZERO_DISPARITY):
        """OpenCV's R1, R2, P1, P2 and Q."""
        lenses = self.K[0], self.D[0], self.K[1], self.D[1], SIZE, self.R, self.T
        if self.fisheye:
            return cv2.fisheye.stereoRectify(*lenses, flags)
        return cv2.stereoRectify(*lenses, flags=flags, alpha=0)[:5]

    def table(self, side, R, P, size=SIZE):
        maps = self.api.initUndistortRectifyMap(self.K[side], self.D[side], R, P, size, cv2.CV_32F)
        return np.dstack(maps)

    def frames(self):
        noise = np.random.default_rng(1).random((500, 500), np.float32)
        texture = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1), None, 0, 255, cv2.NORM_MINMAX)
        pixels = np.dstack(np.meshgrid(*map(np.arange, SIZE))).reshape(-1, 1, 2).astype(float)
        for side, pose in enumerate([np.eye(4), np.linalg.inv(self.motion)]):
            flat = self.api.undistortPoints(pixels, self.K[side], self.D[side])[:, 0]
            rays = np.c_[flat, np.ones(len(flat))] @ pose[:3, :3].T
            hits = pose[:3, 3] + rays * (WALL - pose[:3, 3] @ NORMAL) / (rays @ NORMAL)[:, None]
            places = (hits[:, :2] * 90 + 250).reshape(*SIZE[::-1], 2).astype(np.float32)
            yield cv2.remap(texture, places, None, cv2.INTER_LINEAR).astype(np.uint8)


def store(name, **entries):
    file = cv2.FileStorage(name, cv2.FILE_STORAGE_WRITE)
    for key, value in entries.items():
        file.write(key, value)
    file.release()
    return name


def save(name, text):
    Path(name).write_text(text)
    return name


def flat(matrix):
    return np.ravel(matrix).tolist()


def words(matrix):
    return " ".join(f"{value:.9e}" for value in flat(matrix))


def matrix(name, values, tag=""):
    rows, columns = values.shape
    return f"{name}:{tag}\n  rows: {rows}\n  cols: {columns}\n  data: {flat(values)}\n"


def pinhole(K):
    return flat(K[[0, 1, 0, 1], [0, 1, 2, 2]])


# Each of these writes the files, and returns their names. The first have only R and T.


def opencv(rig, name="rig.yml", keys="M1 D1 M2 D2 R T", **more):
    values = rig.K[0], rig.D[0], rig.K[1], rig.D[1], rig.R, rig.T
    more |= {"fisheye_model": 1} if rig.fisheye else {}
    return [store(name, **dict(zip(keys.split(), values, strict=True)), **more)]


def opencv_xml(rig):
    keys = "cameraMatrix1 distCoeffs1 cameraMatrix2 distCoeffs2 R T"
    return opencv(rig, "rig.xml", keys, image_width=SIZE[0], image_height=SIZE[1])


def opencv_json(rig):
    return opencv(rig, "rig.json", "K1 D1 K2 D2 R T")


def script(rig):
    """Lists of rows, a rotation vector and an alias, as PyYAML dumps them."""
    text = f"model: My camera\nfisheye: {rig.fisheye}\nsize: &id001\n- {SIZE[0]}\n- {SIZE[1]}\n"
    for side, K, D in zip(["left", "right"], rig.K, rig.D, strict=True):
        text += f"{side}:\n  mtx: {K.tolist()}\n  dist: {D.tolist()}\n  size: *id001\n"
    return [save("rig.yaml", text + f"rot: {list(rig.turn)}\ntrans: {rig.T.tolist()}\n")]


def kalibr(rig):
    text = ""
    for side in 0, 1:
        text += f"cam{side}:\n"
        if side:
            text += "  T_cn_cnm1:\n" + "".join(f"  - {flat(row)}\n" for row in rig.motion)
        text += (
            f"  cam_overlaps: [{1 - side}]\n  camera_model: pinhole\n"
            f"  distortion_coeffs: {flat(rig.D[side])}\n"
            f"  distortion_model: {'equidistant' if rig.fisheye else 'radtan'}\n"
            f"  intrinsics: {pinhole(rig.K[side])}\n  resolution: {list(SIZE)}\n"
            f"  rostopic: /cam{side}/image_raw\n"
        )
    return [save("camchain.yaml", text)]


def euroc(rig):
    body = np.array([[0, -1, 0, -0.02], [1, 0, 0, -0.06], [0, 0, 1, 0.01], [0, 0, 0, 1]])
    model = "equidistant" if rig.fisheye else "radial-tangential"
    return [
        save(
            f"sensor{side}.yaml",
            f"%YAML:1.0\n{matrix('T_BS', pose)}resolution: {list(SIZE)}\ncamera_model: pinhole\n"
            f"intrinsics: {pinhole(rig.K[side])} #fu, fv, cu, cv\ndistortion_model: {model}\n"
            f"distortion_coefficients: {flat(rig.D[side])}\n",
        )
        for side, pose in enumerate([body, body @ np.linalg.inv(rig.motion)])
    ]


def orb_slam3(rig):
    text = f'%YAML:1.0\nCamera.type: "{"KannalaBrandt8" if rig.fisheye else "PinHole"}"\n'
    names = "fx fy cx cy k1 k2 " + ("k3 k4" if rig.fisheye else "p1 p2 k3")
    for side in 0, 1:
        for name, value in zip(
            names.split(), pinhole(rig.K[side]) + flat(rig.D[side]), strict=True
        ):
            text += f"Camera{side + 1}.{name}: {value}\n"
    text += f"Camera.width: {SIZE[0]}\nCamera.height: {SIZE[1]}\n"
    pose = matrix("Stereo.T_c1_c2", np.linalg.inv(rig.motion), " !!opencv-matrix")
    return [save("settings.yaml", text + pose)]


# These have OpenCV's rectified cameras, with a principal point each.


def opencv_sample(rig):
    lenses = {"M1": rig.K[0], "D1": rig.D[0], "M2": rig.K[1], "D2": rig.D[1]}
    lenses |= {"distortion_model": "fisheye"} if rig.fisheye else {}
    rectified = dict(zip(["R1", "R2", "P1", "P2", "Q"], rig.rectify(0), strict=True))
    return [
        store("intrinsics.yml", **lenses),
        store("extrinsics.yml", R=rig.R, T=rig.T, **rectified),
    ]


def each_camera(rig):
    rectified = rig.rectify(0)
    return zip(["left", "right"], rig.K, rig.D, rectified[:2], rectified[2:4], strict=True)


def ros_model(rig):
    pinhole_model = "rational_polynomial" if rig.D[0].size > 5 else "plumb_bob"
    return "equidistant" if rig.fisheye else pinhole_model


def ros(rig):
    return [
        save(
            f"{side}.yaml",
            f"image_width: {SIZE[0]}\nimage_height: {SIZE[1]}\ncamera_name: narrow_stereo/{side}\n"
            f"{matrix('camera_matrix', K)}distortion_model: {ros_model(rig)}\n"
            + matrix("distortion_coefficients", D)
            + matrix("rectification_matrix", R)
            + matrix("projection_matrix", P),
        )
        for side, K, D, R, P in each_camera(rig)
    ]


def ros_topic(rig):
    return [
        save(
            f"{side}.txt",
            "".join(
                f"header: \n  seq: {seq}\n  frame_id: ''\nheight: {SIZE[1]}\nwidth: {SIZE[0]}\n"
                f'distortion_model: "{ros_model(rig)}"\nD: {flat(D)}\nK: {flat(K)}\nR: {flat(R)}\n'
                f"P: {flat(P)}\nbinning_x: 0\nroi: \n  height: 0\n  width: 0\n---\n"
                for seq in (7, 8)
            ),
        )
        for side, K, D, R, P in each_camera(rig)
    ]


def ost(rig):
    text = ""
    for side, *matrices in each_camera(rig):
        text += (
            f"# oST version 5.0 parameters\n\n[image]\n\nwidth\n{SIZE[0]}\n\nheight\n{SIZE[1]}\n"
        )
        text += f"\n[narrow_stereo/{side}]\n"
        names = "camera matrix", "distortion", "rectification", "projection"
        for name, values in zip(names, matrices, strict=True):
            text += f"\n{name}\n" + "".join(words(row) + "\n" for row in values)
    return [save("ost.txt", text)]


def orb_slam2(rig):
    text = "%YAML:1.0\nCamera.fx: 1.0\nCamera.bf: 47.9\n"
    for side, *matrices in each_camera(rig):
        text += f"{side.upper()}.height: {SIZE[1]}\n{side.upper()}.width: {SIZE[0]}\n"
        for name, values in zip("KDRP", matrices, strict=True):
            text += matrix(f"{side.upper()}.{name}", values, " !!opencv-matrix")
    return [save("settings.yaml", text.replace("data: ", "data:"))]


def kitti(rig, rectified_size=SIZE):
    """The rig is the grey cameras, and the colour ones stand twice as far apart."""
    text = "calib_time: 09-Jan-2012 13:57:47\ncorner_dist: 9.950000e-02\n"
    for number, (_, K, D, R, P) in enumerate(2 * list(each_camera(rig))):
        wider = P * [1, 1, 1, 2] + [0, 0, 0, 1] * np.array([[11], [0.2], [0.003]])
        entries = {"S": SIZE, "K": K, "D": D, "R": np.eye(3), "T": [0, 0, 0]}
        entries |= {"S_rect": rectified_size, "R_rect": R, "P_rect": wider if number > 1 else P}
        text += "".join(f"{key}_0{number}: {words(value)}\n" for key, value in entries.items())
    return [save("calib_cam_to_cam.txt", text)]
