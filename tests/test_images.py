import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from sdk import ImageError
from sdk.media.pictures import count_pixels, load_image, open_frame, open_pages
from tests.drawn import TEXT, save, texts


def encode(picture, form, **options):
    buffer = io.BytesIO()
    picture.save(buffer, form, **options)
    return buffer.getvalue()


def turned(picture, form):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encode(picture.rotate(90, expand=True), form, exif=exif)


def twelve_bits(picture, suffix, alpha=False):
    values = np.asarray(picture)[..., ::-1].astype(np.uint16) * 16
    if alpha:
        values = np.dstack([values, np.full(values.shape[:2], 65535, np.uint16)])
    return cv2.imencode(suffix, values)[1].tobytes()


def after_xmp(data):
    packet = b"http://ns.adobe.com/xap/1.0/\0<x:xmpmeta/>"
    return data[:2] + b"\xff\xe1" + struct.pack(">H", len(packet) + 2) + packet + data[2:]


def stray_bytes_before(marker, data):
    return data.replace(marker, bytes(30) + marker, 1)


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
    "exif after xmp": lambda p: after_xmp(turned(p, "JPEG")),
    "stray bytes in the header": lambda p: stray_bytes_before(b"\xff\xdb", turned(p, "JPEG")),
    "stray bytes at the end": lambda p: stray_bytes_before(b"\xff\xd9", turned(p, "JPEG")),
    "avif": lambda p: encode(p, "AVIF", speed=10),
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
def test_every_form_reads_as_the_clean_picture(form, reader, scene, capfd):
    (clean,) = reader.predict(scene)
    (plate,) = reader.predict(FORMS[form](Image.fromarray(scene[..., ::-1])))
    assert plate.text == TEXT
    assert plate.box == pytest.approx(clean.box, abs=8)
    assert plate.colour in (clean.colour, "unknown")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("suffix", "alpha"), [(".png", False), (".png", True), (".tif", False), (".ppm", False)])
def test_twelve_bit_colour_keeps_its_brightness(suffix, alpha, scene):
    picture = Image.fromarray(scene[..., ::-1])
    assert np.array_equal(load_image(twelve_bits(picture, suffix, alpha)), scene)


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


@pytest.mark.parametrize("scale", [1, 0.1])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(500_000)], ids=["nothing", "end marker", "zeros"])
@pytest.mark.parametrize("kind", ["plain", "progressive", "cmyk", "odd header"])
def test_part_of_a_jpeg_is_refused_and_not_read_as_empty(scene, kind, ending, scale):
    picture = Image.fromarray(scene).convert("CMYK" if kind == "cmyk" else "RGB")
    data = encode(picture, "JPEG", progressive=kind == "progressive")
    if kind == "odd header":
        data = stray_bytes_before(b"\xff\xdb", data)
    with pytest.raises(ImageError, match="cut short"):
        open_frame(data[: len(data) // 3] + ending).pixels(scale)


def test_a_whole_jpeg_may_end_in_grey():
    assert (load_image(encode(Image.new("L", (99, 99), 128), "JPEG")) == 128).all()


@pytest.mark.parametrize(("scale", "width"), [(1, 801), (0.6, 801), (0.54, 401), (0.3, 401), (0.26, 201), (0.01, 101)])
def test_a_jpeg_is_decoded_no_finer_than_asked_and_once(scale, width):
    frame = open_frame(encode(Image.new("RGB", (801, 400)), "JPEG"))
    assert frame.pixels(scale).shape[1] == width
    assert frame.pixels(scale / 2) is frame.pixels(scale)
    assert frame.pixels().shape == (frame.height, frame.width, 3) == (400, 801, 3)


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 0.5, 0.25, 0.1]))
def test_a_tiny_jpeg_keeps_its_colour_at_every_scale(width, height, scale):
    pixels = open_frame(encode(Image.new("RGB", (width, height), (200, 90, 30)), "JPEG")).pixels(scale)
    assert np.abs(pixels - np.array([30, 90, 200])).max() <= 4


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_applied_as_pillow_does(orientation, form):
    exif = Image.Exif()
    exif[0x0112] = orientation
    noise = np.random.default_rng(0).integers(0, 256, (16, 24, 3), np.uint8)
    data = encode(Image.fromarray(noise), form, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))[..., ::-1]
    frame = open_frame(data)
    assert (frame.height, frame.width, count_pixels(data)) == (*expected.shape[:2], 16 * 24)
    assert np.abs(frame.pixels() - expected.astype(int)).max() <= 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_no_page_of_a_tiff_is_passed_over(dtype):
    data = cv2.imencodemulti(".tif", [np.full((9, 9, 3), level, dtype) for level in (50, 150)])[1].tobytes()
    assert [(number, page.pixels().max()) for number, page in open_pages(data)] == [(1, 50), (2, 150)]
    with pytest.raises(ImageError, match="2 pages"):
        load_image(data)


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_transparency_is_laid_on_what_sets_the_content_off(ink, ground):
    bgra = np.full((1500, 1000, 4), ink, np.uint8)
    bgra[..., 3] = 0
    bgra[1200, :, 3], bgra[1201, :, 3] = 255, 128
    for image in bgra, Image.fromarray(bgra):
        assert load_image(image)[[0, 1200, 1201], 0, 0] == pytest.approx([ground, ink, 127.5], abs=0.5)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_a_transparent_png_costs_at_most_twice_its_decoded_size(tmp_path):
    Image.new("RGBA", (5000, 5000), (9, 9, 9, 9)).save(tmp_path / "large.png", compress_level=1)
    program = """
import re, sys, PIL.Image, sdk.media.pictures
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
sdk.media.pictures.load_image(sys.argv[1])
print(peak() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", program, tmp_path / "large.png"])) < 2 * 4 * 5000**2


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from(["L", "RGB"]), st.booleans(), st.binary(max_size=40))
def test_a_jpegs_size_is_found_past_any_metadata(width, height, mode, progressive, comment):
    thumbnail = encode(Image.new("RGB", (3, 2)), "JPEG")
    data = encode(Image.new(mode, (width, height)), "JPEG", progressive=progressive, comment=thumbnail + comment)
    assert load_image(data).shape == (height, width, 3)
    at = data.rindex(struct.pack(">BHH", 8, height, width), 0, data.index(b"\xff\xda", len(thumbnail + comment) + 24))
    with pytest.raises(ImageError, match="20000x30000.*250 megapixels"):
        open_frame(data[:at] + struct.pack(">BHH", 8, 30_000, 20_000) + data[at + 5 :])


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
