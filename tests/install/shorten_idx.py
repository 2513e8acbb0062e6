#!/usr/bin/python3
"""Usage: shorten_idx.py FOLDER COUNT. Copies the first rows of its MNIST-like files to here."""

import gzip
import sys
from pathlib import Path

count = int(sys.argv[2])
for path in Path(sys.argv[1]).glob("*-ubyte.gz"):
    with gzip.open(path) as file:
        idx = file.read(16 + 784 * count if "images" in path.name else 8 + count)
    Path(path.name).write_bytes(idx[:4] + count.to_bytes(4, "big") + idx[8:])
