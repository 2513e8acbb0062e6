#!/usr/bin/python3
"""Usage: write.py BIN NAME

Has the tools of a release write a file of each kind, into the new folder NAME beside this
script. tests/pipelines/test_released.py holds every later version to them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse

BRIEF = "--hidden 8 --epochs 80 --learning-rate 0.03"
SMALL = f"{BRIEF} --latent 3"
CLASSES = "--attributes classes.csv"

TABLES = {
    "table": "table.csv",
    "awkward": "awkward.csv --annotate weight --one-hot site",
    "counts": "counts.npz",
    "images": "images.npy",
    "animals": "animals.csv",
}
# The results of a model are for the table that its name starts with.
MODELS = {
    "table-gmm-full": "gmm-fit -k 3 --covariance full --probabilities",
    "table-gmm-chosen": "gmm-fit -k 2..4 --covariance auto",
    "table-gmm-merged": "gmm-fit -k 4 --merge 3 --categorical known --transform arcsinh:4",
    "awkward-gmm-automatic": "gmm-fit -k 2",
    "table-gmm-spherical-noise": "gmm-fit -k 2 --covariance spherical --noise",
    "table-gmm-known": "gmm-fit -k 3 --covariance VEV --known known",
    "awkward-gmm-tied": "gmm-fit -k 2 --covariance tied --weights weight",
    "counts-gmm-diag": "gmm-fit -k 2 --covariance diag",
    "table-vae-gaussian": f"vae-train {SMALL}",
    "table-vae-row-variance": f"vae-train {SMALL} --variance row",
    "table-vae-categorical": f"vae-train {BRIEF} --latent normal:2,categorical:3",
    "images-vae-bernoulli": f"vae-train {SMALL} --likelihood bernoulli",
    "counts-vae-nb": f"vae-train {SMALL} --likelihood nb",
    "table-vade": f"vade-cluster -k 3 {SMALL} --pretrain-epochs 30 --probabilities",
    "table-vade-paper": f"vade-cluster -k 3 {SMALL} --pretrain-epochs 30 --recipe paper",
    "animals-zsl": f"zsl-train {CLASSES} --unlabeled strangers.csv",
    "animals-zsl-paper": f"zsl-train {CLASSES} {SMALL} --recipe paper",
    "table-vae-gmm": f"vae-train {SMALL} | gmm-fit -k 3 --covariance diag",
}


def write_csv(path, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path(path).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def write_inputs():
    random = np.random.default_rng(0)
    group = np.arange(60) % 3
    a, b, c = (5 * np.eye(3)[group] + random.normal(size=(60, 3))).round(3).T
    label = np.array(["ash", "elm", "rönn"])[group]
    known = np.where(np.arange(60) < 12, label, "")
    names = [f"tree {i}" for i in range(60)]
    write_csv("table.csv", name=names, a=a, b=b, c=c, label=label, known=known)
    write_csv(
        "awkward.csv",
        a=a,
        b=b,
        both=(a + b).round(3),
        fixed=np.full(60, 7),
        c=np.where(np.arange(60) % 7 == 0, "", c),
        site=random.choice(["north", "south"], 60),
        weight=random.integers(1, 4, 60),
    )
    counts = random.poisson(random.gamma(0.5, 2, (3, 24))[group]).astype("i4")
    scipy.sparse.save_npz("counts.npz", scipy.sparse.csr_matrix(counts))
    pixels = random.random((3, 4, 4))[group] + 0.2 * random.normal(size=(60, 4, 4))
    np.save("images.npy", (255 * pixels.clip(0, 1)).astype("u1"))

    traits = random.normal(size=(10, 3)).round(2)
    kinds = np.array([f"kind {i}" for i in range(10)])
    write_csv("classes.csv", kind=kinds, **dict(zip("pqr", traits.T, strict=True)))
    means = 3 * traits @ random.normal(size=(3, 4))
    for name, which in [("animals", np.arange(64) % 8), ("strangers", 8 + np.arange(20) % 2)]:
        rows = (means[which] + random.normal(size=(len(which), 4))).round(3)
        write_csv(f"{name}.csv", label=kinds[which], **dict(zip("wxyz", rows.T, strict=True)))


def run(command):
    return subprocess.check_output(["bash", "-o", "pipefail", "-c", command], text=True)


def main(tools, release):
    os.environ["PATH"] = f"{Path(tools).resolve()}:{os.environ['PATH']}"
    folder = Path(__file__).resolve().parent / release
    folder.mkdir()  # a release's files are never written twice
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # so that the histories hold no path
        write_inputs()
        for name, source in TABLES.items():
            run(f"latent-import {source} -o {name}.h5")
        for name, command in MODELS.items():
            run(f"cat {name.split('-')[0]}.h5 | {command} -o {name}.h5")
        for path in Path().glob("*.h5"):
            shutil.copy(path, folder)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
