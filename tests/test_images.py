import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sdk import ImageError
from sdk.media import jpeg
from sdk.media.pictures import load_image
from tests.drawn import TEXT, save, texts


def encode(picture, form, **options):
    buffer = io.BytesIO()
    picture.save(buffer, form, **options)
    return buffer.getvalue()


def turned(picture, form):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encode(picture.rotate(90, expand=True), form, exif=exif)


def heic(picture):
    buffer = io.BytesIO()
    pillow_heif.from_pillow(picture).save(buffer, quality=80, enc_params={"preset": "ultrafast"})
    return buffer.getvalue()


FORMS = {
    "exif jpeg": lambda p: turned(p, "JPEG"),
    "exif jpeg with a trailer": lambda p: turned(p, "JPEG") + b"motion photo",
    "exif png": lambda p: turned(p, "PNG"),
    "exif webp": lambda p: turned(p, "WEBP"),
    "exif tiff": lambda p: turned(p, "TIFF"),
    "exif pil": lambda p: Image.open(io.BytesIO(turned(p, "JPEG"))),
    "progressive": lambda p: encode(p, "JPEG", progressive=True),
    "progressive, cut": lambda p: encode(p, "JPEG", progressive=True)[:-50],
    "cmyk": lambda p: encode(p.convert("CMYK"), "JPEG"),
    "cut jpeg": lambda p: encode(p, "JPEG")[:-100],
    "grey png": lambda p: encode(p.convert("L"), "PNG"),
    "palette png": lambda p: encode(p.quantize(), "PNG"),
    "alpha png": lambda p: encode(p.convert("RGBA"), "PNG"),
    "16-bit png": lambda p: cv2.imencode(".png", np.asarray(p)[..., ::-1].astype(np.uint16) * 257)[1].tobytes(),
    "16-bit grey png": lambda p: cv2.imencode(".png", np.asarray(p.convert("L")).astype(np.uint16) * 257)[1].tobytes(),
    "heic": heic,
    **{form: lambda p, form=form: encode(p, form) for form in ("WEBP", "BMP", "TIFF", "GIF", "PPM")},
    **{
        f"pil {mode}": lambda p, mode=mode: p.convert(mode)
        for mode in ("L", "LA", "RGBX", "CMYK", "YCbCr", "HSV", "I", "F")
    },
    "pil P": lambda p: p.quantize(),
    "pil LAB": lambda p: p.convert("LAB"),
    "view": lambda p: np.asarray(p)[..., ::-1],
    "fortran": lambda p: np.asfortranarray(np.asarray(p)[..., ::-1]),
    "bgra": lambda p: np.asarray(p.convert("RGBA"))[..., [2, 1, 0, 3]],
    "grey array": lambda p: np.asarray(p.convert("L")),
    "12 bits in 16": lambda p: np.asarray(p)[..., ::-1].astype(np.uint16) * 16,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_picture(form, reader, scene):
    (clean,) = reader.predict(scene)
    (plate,) = reader.predict(FORMS[form](Image.fromarray(scene[..., ::-1])))
    assert plate.text == TEXT
    assert plate.box == pytest.approx(clean.box, abs=8)
    assert plate.colour in (clean.colour, "unknown")


def test_the_name_of_a_file_does_not_matter(tmp_path, reader, scene):
    path = save(tmp_path / "停 车 场" / "a.png", scene).rename(tmp_path / "停 车 场" / "车 1.JPG")
    assert texts(reader.predict(path)) == texts(reader.predict(str(path))) == [TEXT]


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)) + chunk(b"IDAT")
    )


@pytest.mark.parametrize(
    ("given_image", "cause"),
    [
        (b"", "empty"),
        (b"<html>not found</html>", "not a picture"),
        (None, "NoneType"),
        (np.zeros((0, 0, 3), np.uint8), "empty"),
        (np.zeros((9, 9, 3), np.float32), "float32"),
        (np.zeros((3, 90, 90), np.uint8), "shape"),
        ("https://example.invalid/car.jpg", "URL"),
        ("no such file.jpg", "No such file"),
        (".", "directory"),
        (png_header(20_000, 20_000), "250 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(given_image, cause):
    with pytest.raises(ImageError, match=cause):
        load_image(given_image)


def test_half_a_jpeg_is_refused_and_not_read_as_empty(scene):
    data = cv2.imencode(".jpg", scene)[1].tobytes()
    with pytest.raises(ImageError, match="cut short"):
        load_image(data[: len(data) // 2])


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from(["L", "RGB"]), st.booleans(), st.binary(max_size=40))
def test_a_jpegs_size_is_found_past_any_metadata(width, height, mode, progressive, comment):
    thumbnail = encode(Image.new("RGB", (3, 2)), "JPEG")
    data = encode(Image.new(mode, (width, height)), "JPEG", progressive=progressive, comment=thumbnail + comment)
    assert jpeg.decode(data, "it").shape == (height, width, 3)
    at = data.rindex(struct.pack(">BHH", 8, height, width), 0, data.index(b"\xff\xda", len(thumbnail + comment) + 24))
    with pytest.raises(ImageError, match="20000x30000.*250 megapixels"):
        jpeg.decode(data[:at] + struct.pack(">BHH", 8, 30_000, 20_000) + data[at + 5 :], "it")


def test_a_200_megapixel_photo_is_under_the_limit():
    data = cv2.imencode(".jpg", np.zeros((12_240, 16_320), np.uint8))[1].tobytes()
    assert load_image(data).shape == (12_240, 16_320, 3)


@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM"]),
    st.integers(0, 400),
    st.binary(max_size=4),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_a_picture_or_an_image_error(form, at, junk, is_cut):
    data = encode(Image.linear_gradient("L").resize((24, 16)).convert("RGB"), form)
    try:
        image = load_image(data[:at] + junk + (b"" if is_cut else data[at + len(junk) :]))
    except ImageError:
        return
    assert image.dtype == np.uint8 and image.shape[2] == 3
