"""Pictures are read back with PIL and an XML parser, and measured by their own ticks."""

from xml.etree import ElementTree

import numpy as np
from PIL import Image
from toolkit import sh

COLOURS = ["#0072b2", "#e69f00", "#009e73"]
GREY = "#b3b3b3"


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-").replace(",", ""))


def corners(mark):
    if mark.tag == "circle":
        return np.array([[float(mark.get("cx")), float(mark.get("cy"))]])
    return np.array([pair.split(",") for pair in mark.get("points").split()], float).reshape(-1, 2)


def is_major(tick):
    return np.ptp(corners(tick), axis=0).max() > 2


class Picture:
    """The SVG output of a command. Values are read off the axes of its first panel."""

    def __init__(self, command):
        self.root = ElementTree.fromstring(sh(command + " --format svg"))
        self.marks = list(self.root)
        for mark in self.marks:
            mark.tag = mark.tag.split("}")[1]
        self.labels = self.find("text")
        self.texts = [label.text for label in self.labels]
        self.page = np.array(self.root.get("viewBox").split(), float)

    def find(self, tag=None, **wanted):
        return [
            mark
            for mark in self.marks
            if tag in (None, mark.tag) and all(mark.get(k) == v for k, v in wanted.items())
        ]

    def place(self, text):
        label = self.labels[self.texts.index(text)]
        return float(label.get("x")), float(label.get("y"))

    def tags(self):
        """The places of the names that are written on groups."""
        return {
            label.text: np.array([label.get("x"), label.get("y")], float) - [0, 2.5]
            for label in self.find("text", stroke="#ffffff")
        }

    @property
    def frame(self):
        return self.find("polygon", stroke="#000000", **{"stroke-width": "0.6"})[0]

    def ticks(self, axis):
        """Their places and values."""
        found = []
        rest = self.marks[self.marks.index(self.frame) + 1 :]
        for mark, label in zip(rest, rest[1:], strict=False):
            if mark.tag == "polygon":
                break
            if (mark.tag, label.tag) == ("polyline", "text"):
                start, end = corners(mark)[:2, axis]
                if start == end and is_major(mark):
                    found.append((start, number(label.text)))
        return np.array(found).T

    def values(self, points, axes=(0, 1)):
        return np.column_stack(
            [np.polyval(np.polyfit(*self.ticks(axis), 1), points[:, axis]) for axis in axes]
        )

    def dots(self, colour):
        """The values of the points of that colour."""
        marks = [m for m in self.marks[: self.marks.index(self.frame)] if m.get("fill") == colour]
        return self.values(np.array([corners(mark).mean(axis=0) for mark in marks]))

    def pixel(self, image, value):
        """The colour at a value, in a bitmap of the same page."""
        at = [np.polyval(np.polyfit(*self.ticks(a)[::-1], 1), value[a]) for a in (0, 1)]
        x, y = (at - self.page[:2]) * image.width / self.page[2]
        return "#{:02x}{:02x}{:02x}".format(*image.convert("RGB").getpixel((int(x), int(y))))

    def tiles(self, command, shape):
        """The images in the PNG output of a command, cut out where this SVG has them."""
        sh(command + " -o tiles.png")
        sheet, tiles = Image.open("tiles.png").convert("RGB"), []
        for mark in self.find("image"):
            x, y, width, height = (float(mark.get(k)) for k in ("x", "y", "width", "height"))
            box = 4 * (np.array([x, y, x + width, y + height]) - np.tile(self.page[:2], 2))
            tiles.append(np.array(sheet.crop(box).resize(shape[::-1], Image.Resampling.NEAREST)))
        return np.array(tiles)


def assert_same_points(found, wanted, tolerance):
    distances = np.linalg.norm(found[:, None] - wanted[None], axis=2)
    assert len(found) == len(wanted)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < tolerance
