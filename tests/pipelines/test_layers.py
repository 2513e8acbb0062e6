"""The library's folders are as the architecture says."""

import graphlib
import re
from collections import Counter

from toolkit import ROOT

LIBRARY = ROOT / "lib"
ARCHITECTURE = (ROOT / "share/doc/architecture.md").read_text()
SOURCES = [path.relative_to(LIBRARY) for path in LIBRARY.rglob("*.[ch]pp")]


def layers():
    """Each folder's row in the architecture's table."""
    rows = re.findall(r"^\| (`[\w/]+`(?:, `[\w/]+`)*) \|", ARCHITECTURE, re.MULTILINE)
    return {folder: at for at, row in enumerate(rows) for folder in re.findall(r"[\w/]+", row)}


def includes(source):
    return re.findall(r'#include "([^"]+)\.hpp"', (LIBRARY / source).read_text())


def test_the_architecture_lists_every_folder_and_subfolder():
    assert set(layers()) == {str(source.parent) for source in SOURCES}


def test_a_folder_includes_only_those_above_it():
    layer = layers()
    wrong = [
        f"{source} includes {header}"
        for source in SOURCES
        for header in includes(source)
        if (other := header.rpartition("/")[0]) != str(source.parent)
        and layer[other] >= layer[str(source.parent)]
    ]
    assert not wrong


def test_no_files_include_each_other_in_a_circle():
    """A header and its source count as one."""
    order = graphlib.TopologicalSorter()
    for source in SOURCES:
        own = str(source.with_suffix(""))
        order.add(own, *set(includes(source)) - {own})
    assert len(list(order.static_order())) == len({s.with_suffix("") for s in SOURCES})


def test_no_folder_has_more_than_30_files():
    sizes = Counter(source.parent for source in SOURCES)
    assert not [folder for folder, size in sizes.items() if size > 30]


def test_the_files_that_the_docs_name_exist():
    pages = ["CONTRIBUTING.md", "share/doc/architecture.md", "share/doc/methods.md"]
    text = "".join((ROOT / page).read_text() for page in pages)
    named = re.findall(r"`(?:lib/)?(\w+/[\w/-]+\.[ch]pp)`", text)
    assert named and not [n for n in named if not ((LIBRARY / n).exists() or (ROOT / n).exists())]


def test_the_unit_tests_follow_the_library():
    tests = ROOT / "tests/unit"
    folders = {path.parent.relative_to(tests) for path in tests.rglob("*.cpp")}
    assert not [folder for folder in folders if not (LIBRARY / folder).is_dir()]
