"""One source, in the real Octave: through the runtime and as a MEX file, against C and OpenGL."""

import shutil
import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("mkoctfile"), reason="no Octave")

TURN = """function r = turn(z)
    Type({[5, 9], 'complex single'});
    Type({[5, 9], 'complex single'}, z);
    r = Scan(@(t, e) t * 0.5i + e, 0, z) + Sum(Maxpos(real(z)) .* [1, 10]);
end"""


def literal(array):
    values = ", ".join(str(value).strip("()") for value in array.ravel("F").tolist())
    kind = "single" if array.dtype.kind in "fc" else array.dtype.name
    return f"reshape({kind}([{values}]), {[1] * (array.ndim == 1) + list(array.shape)})"


def test_all_four_agree(kasane, run, examples, photo, gl):
    grey = photo[:16, :24, 1]
    (kasane.folder / "turn.m").write_text(TURN)
    (kasane.folder / "plain.m").write_text("function r = plain(a, b)\nr = (a - b) + (b - a);\nend")
    jobs = {
        kasane.folder / "plain.m": [grey, grey[::-1]],
        examples / "prewitt.m": [photo[:20, :9, 0]],
        examples / "optical_flow.m": [grey, np.roll(grey, (1, 2), (0, 1))],
        examples / "cfar.m": [photo[0, :, 0] + np.float32(1)],
        examples / "integral_image.m": [grey],
        examples / "projection.m": [photo[:6, :10].reshape(6, 5, 6).astype(np.uint16)],
        kasane.folder / "turn.m": [(grey[:5, :9] + 1j * grey[5:10, :9]).astype(np.complex64)],
    }
    script, expected = [f"addpath('{examples}', '{examples.parents[1]}/bindings/octave');"], {}
    for source, inputs in jobs.items():
        name, given = source.stem, ", ".join(map(literal, inputs))
        expected[name] = [
            run(source, *inputs, flags=["--device", device]) for device in ("cpu", "gl")
        ]
        samples = [f"{i}.npy" for i in range(len(inputs)) if name in ("cfar", "projection")]
        kasane.run("compile", source, *samples, "--emit", "mex", "-o", f"{name}_mex.mex")
        script += [
            f"a = kasane_run(@{name}, {given}); b = {name}_mex({given});",
            "assert(class(a), class(b)); assert(size(a), size(b));",
            f"both = double([a(:), b(:)]); dlmwrite('{name}.csv', [real(both), imag(both)]);",
        ]
    script += [
        "fail('prewitt_mex(1.5)', 'uint8'); fail('kasane_run(@turn, ones(5, 9))', 'single');"
    ]
    (kasane.folder / "compare.m").write_text("\n".join(script))
    subprocess.run(
        ["octave-cli", "--norc", "--no-history", "compare.m"], cwd=kasane.folder, check=True
    )
    for name, (in_c, on_gl) in expected.items():
        parts = np.loadtxt(kasane.folder / f"{name}.csv", delimiter=",")
        tolerance = 1e-5 * np.abs(in_c).max() * (in_c.dtype.kind in "fc")
        for other in (*(parts[:, :2] + 1j * parts[:, 2:]).T, on_gl.ravel("F")):
            np.testing.assert_allclose(other, in_c.ravel("F"), 0, tolerance, err_msg=name)
