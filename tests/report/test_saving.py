import io
import subprocess
import sys

import numpy as np
from PIL import Image

from annlab.report.saving import as_png


def test_a_png_keeps_its_white_paper_and_nearly_its_ink():
    pixels = np.full((40, 300, 4), 255, np.uint8)
    ramp = np.linspace(0, 254, 300)
    pixels[5:15, :, :3] = np.column_stack([ramp, ramp, ramp])
    pixels[20:30, :, :3] = np.column_stack([ramp, 254 - ramp, 0 * ramp])
    found = Image.open(io.BytesIO(as_png(Image.fromarray(pixels), 300)))
    errors = np.abs(np.asarray(found.convert("RGBA"), int) - pixels).max(axis=2)
    assert found.mode == "P" and errors.max() < 16
    assert not errors[(pixels == 255).all(axis=2)].any()


def test_a_summary_and_its_cautions_need_no_matplotlib():
    code = "import sys, annlab.report.summary; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
