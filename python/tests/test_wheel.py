"""The wheel's decoders, which lack two libraries that Debian's link to. See scripts/wheel_left_out.c."""

import ctypes
import os
import struct
from pathlib import Path

import circlet
import numpy as np
import pytest
from PIL import Image

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
PICTURE = Image.fromarray(np.arange(192, dtype=np.uint8).reshape(8, 8, 3))


def scores(picture: Path) -> np.ndarray:
    return np.asarray(circlet.load(TESTDATA / "cnn.tflite").predict(data=picture, rescale="1/255"))


@pytest.mark.parametrize("compression", ["raw", "packbits", "tiff_lzw", "tiff_adobe_deflate", "jpeg", "group4"])
def test_a_tiff_is_read_as_pillow_reads_it(compression: str, tmp_path: Path) -> None:
    tiff, png = tmp_path / "picture.tiff", tmp_path / "picture.png"
    PICTURE.convert("1" if compression == "group4" else "RGB").save(tiff, compression=compression)
    Image.open(tiff).save(png)
    np.testing.assert_allclose(scores(tiff), scores(png), atol=1e-3)


def test_other_code_in_the_process_does_not_get_the_wheels_decoder(tmp_path: Path) -> None:
    PICTURE.save(tmp_path / "picture.tiff")
    scores(tmp_path / "picture.tiff")
    with pytest.raises(OSError):
        ctypes.CDLL("libtiff.so.6", os.RTLD_NOLOAD)


def test_a_tiff_with_jbig_is_refused_by_name(tmp_path: Path) -> None:
    tiff = tmp_path / "fax.tiff"
    PICTURE.convert("1").save(tiff)
    uncompressed, jbig = (struct.pack("<HHII", 259, 3, 1, code) for code in (1, 34661))
    tiff.write_bytes(tiff.read_bytes().replace(uncompressed, jbig))
    with pytest.raises(circlet.Error, match="no JBIG decoder; save the picture with another compression"):
        scores(tiff)


@pytest.mark.filterwarnings("ignore:the input takes only the first")
def test_an_mp3_with_a_genre_is_read(tmp_path: Path) -> None:
    silent_frame = b"\xff\xfb\x90\xc4".ljust(417, b"\0")
    genre = b"TCON\0\0\0\x05\0\0\0(13)"
    mp3 = tmp_path / "clip.mp3"
    mp3.write_bytes(b"ID3\x03\0\0\0\0\0" + bytes([len(genre)]) + genre + 8 * silent_frame)
    model = circlet.load(TESTDATA / "mlp.tflite")
    np.testing.assert_allclose(model.predict(data=mp3, sample_rate=44100), model.predict(np.zeros((1, 4), np.float32)))
