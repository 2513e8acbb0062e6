"""The library's folders depend on each other only as the architecture says."""

import re

from toolkit import ROOT

LIBRARY = ROOT / "lib"


def layers():
    """Each folder's row in the architecture's table."""
    text = (ROOT / "share/doc/architecture.md").read_text()
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|", text, re.MULTILINE)
    return {folder: at for at, row in enumerate(rows) for folder in re.findall(r"\w+", row)}


def test_the_architecture_lists_every_folder():
    assert set(layers()) == {path.name for path in LIBRARY.iterdir() if path.is_dir()}


def test_a_folder_includes_only_those_above_it():
    layer = layers()
    wrong = []
    for path in LIBRARY.rglob("*.[ch]pp"):
        own = path.relative_to(LIBRARY).parts[0]
        for other in re.findall(r'#include "([^"/]+)/', path.read_text()):
            if other != own and layer[other] >= layer[own]:
                wrong.append(f"{path.relative_to(ROOT)} includes {other}")
    assert not wrong
