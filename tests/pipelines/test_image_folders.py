"""Folders of images, written and read back by Pillow."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps, PngImagePlugin
from toolkit import Result, peak_megabytes, refused, sh


def draw(path, shape=(6, 8, 3), seed=0):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, shape, dtype="u1")).save(path)
    return path


def pixels(paths, change):
    return np.array([np.ravel(change(Image.open(path))) for path in paths], float)


def test_files_become_names_and_subfolders_labels():
    paths = [draw("pets/cat/a.png"), draw("pets/cat/b.JPG", seed=1), draw("pets/dog/a.png", (6, 8))]
    sh("echo x > pets/notes.txt; echo x > pets/cat/._a.png")
    result = Result("latent-import pets/")
    assert_array_equal(result("data"), pixels(paths, lambda image: image.convert("RGB")))
    assert result["data"].dtype == "u1" and list(result["data"].attrs["image_shape"]) == [6, 8, 3]
    assert result("rows/name") == ["a.png", "b.JPG", "a.png"]
    assert result("rows/label") == ["cat", "cat", "dog"]
    assert "1 file other than" in result.log and "notes.txt" in result.log

    grey = Result("latent-import --grey pets")("data")
    assert_array_equal(grey, pixels(paths, lambda image: image.convert("L")))
    dogs = Result("latent-import pets/dog")
    assert_array_equal(dogs("data"), pixels(paths[2:], np.array))
    assert list(dogs["rows"]) == ["name"]
    stacked = Result("latent-import --label-from-filename pets/cat pets/dog/")
    assert_array_equal(stacked("data"), result("data"))
    assert stacked("rows/label") == result("rows/label")


def test_resizing_averages_over_areas():
    paths = [draw("x/a.png", (6, 8, 3)), draw("x/b.png", (9, 4, 3)), draw("x/c.png", (1, 2, 3))]
    refused("latent-import x", "x/b.png is 9 x 4", "--resize")
    expected = pixels(paths, lambda image: image.resize((4, 3), Image.BOX))
    assert_allclose(Result("latent-import --resize 3,4 x")("data"), expected, atol=1)
    Path("y").mkdir()
    Image.fromarray(np.uint8([[0, 90, 30]])).save("y/a.png")
    assert Result("latent-import --resize 2 y")("data").tolist() == [[30, 50, 30, 50]]
    refused("latent-import --resize 2 iris.csv", "not a folder", status=2)
    refused("latent-import --resize 4000 y", "limit")


def test_transparency_palettes_and_sixteen_bits():
    Path("x").mkdir()
    Image.fromarray(np.uint8([[[9, 9, 9, 0], [0, 0, 255, 51]]])).save("x/a.png")
    Image.fromarray(np.uint8([[[255, 0, 0], [0, 255, 0]]])).convert("P").save("x/b.png")
    Image.fromarray(np.uint16([[64 * 257, 128 * 257]])).save("x/c.png")
    result = Result("latent-import x")
    assert result("data").tolist() == [
        [255, 255, 255, 204, 204, 255],
        [255, 0, 0, 0, 255, 0],
        [64, 64, 64, 128, 128, 128],
    ]
    assert "16 bits of 1 image" in result.log


def test_a_damaged_image_is_named():
    for name in ("x/a.png", "y/a.jpg"):
        whole = Path(draw(name, (64, 64, 3))).read_bytes()
        for damaged in (whole[: len(whole) // 2], whole[:20], b"text"):
            Path(name).write_bytes(damaged)
            refused(f"latent-import {name[0]}", name)
    refused(f"latent-import {draw('z/a.png')}", "name the folder")


def test_images_are_decoded_a_block_at_a_time():
    Path("x").mkdir()
    Image.new("RGB", (1, 1), "red").save("one.png")
    for i in range(2000):
        Path(f"x/{i}.png").symlink_to("../one.png")
    assert peak_megabytes("latent-import --resize 128 x -o x.h5") < 70  # 98 MB of pixels


def test_a_gamma_in_a_png_does_not_change_its_values():
    gamma = PngImagePlugin.PngInfo()
    gamma.add_text("Comment", "VALIDATION")  # which has the name of the chunk of pixels in it
    gamma.add(b"gAMA", (100_000).to_bytes(4, "big"))
    Path("linear").mkdir()
    Image.new("L", (2, 2), 64).save("linear/a.png", pnginfo=gamma)
    assert (Result("latent-import linear")("data") == 64).all()


def assert_as_in_pillow(folder):
    paths = sorted(Path(folder).iterdir())
    expected = pixels(paths, lambda image: ImageOps.exif_transpose(image).convert("RGB"))
    assert_array_equal(Result(f"latent-import {folder}")("data"), expected)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.parametrize("dtype", ["u1", ">u2"])
def test_an_interlaced_png(dtype):
    x = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (11, 9, 3)).astype(dtype)
    passes = [x[::8, ::8], x[::8, 4::8], x[4::8, ::4], x[::4, 2::4]]
    passes += [x[2::4, ::2], x[::2, 1::2], x[1::2]]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in part)
    Path("x").mkdir()
    Path("x/a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + png_chunk(b"IHDR", struct.pack(">2I5B", 9, 11, 8 * x.itemsize, 2, 0, 0, 1))
        + png_chunk(b"IDAT", zlib.compress(rows))
        + png_chunk(b"IEND", b"")
    )
    assert_as_in_pillow("x")


def test_every_kind_of_image_has_the_pixels_of_pillow():
    image = Image.open(draw("x/a.png", (19, 21, 3)))
    for mode in ("1", "L", "P"):
        image.convert(mode).save(f"x/{mode}.png")
    image.quantize(4).save("x/two-bits.png", bits=2)
    Image.merge("CMYK", [*image.split(), image.convert("L")]).save("x/cmyk.jpg")
    image.convert("L").save("x/grey.jpg")
    image.save("x/progressive.jpg", progressive=True)
    for sampling in range(3):
        image.save(f"x/{sampling}.jpg", subsampling=sampling)
    assert_as_in_pillow("x")


@pytest.mark.parametrize("extension", ["jpg", "png"])
def test_images_are_turned_upright(extension):
    Path("x").mkdir()
    for orientation in range(10):
        image = Image.open(draw("one.png", (8, 6, 3) if 5 <= orientation <= 8 else (6, 8, 3)))
        exif = Image.Exif()
        exif.endian = "<>"[orientation % 2]
        exif.update({0x10F: "maker", 0x112: orientation})
        image.save(f"x/{orientation}.{extension}", exif=exif)
    assert_as_in_pillow("x")


def test_an_odd_jpeg_is_read_and_one_that_lost_pixels_is_not():
    whole = Path(draw("x/a.jpg", (64, 64, 3))).read_bytes()
    tables, scan = whole.index(b"\xff\xdb"), whole.index(b"\xff\xda")
    for name, odd in {
        "version": whole.replace(b"JFIF\0\x01", b"JFIF\0\x02"),
        "padded": whole[:-2] + bytes(99) + whole[-2:],
        "between": whole[:tables] + bytes(range(99)) + whole[tables:],
        "scan": whole[: scan + 12] + b"\0" + whole[scan + 13 :],
        "trailer": whole + b"a video",
    }.items():
        Path(f"x/{name}.jpg").write_bytes(odd)
    assert_as_in_pillow("x")
    middle = scan + 500
    for damaged in (whole[:middle] + whole[middle + 500 :], whole[:middle] + whole[scan + 99 :]):
        Path("x/a.jpg").write_bytes(damaged)
        refused("latent-import x", "x/a.jpg", "damaged")
