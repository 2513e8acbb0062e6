#!/usr/bin/python3
"""Usage: builds.py OLD_BIN NEW_BIN

Runs the same commands with two builds, and compares every array and attribute bit for bit.
The status is 1 if a command fails, or if anything differs or is gone. What only the new build
writes is listed, and is no fault.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import scipy.sparse

NETWORK = "--hidden 32 --epochs 5"
VADE = f"vade-cluster -k 4 {NETWORK} --pretrain-epochs 5"
ZSL = "zsl-train --attributes classes.csv seen.csv"

# Each writes NAME.h5, which later ones may read.
COMMANDS = {
    "blobs": "latent-synth blobs -n 600 -d 5 -k 4 --separation 4",
    "large": "latent-synth blobs -n 60000 -d 6 -k 5 --separation 3",
    "sprites": "latent-synth sprites -n 300 --size 8",
    "import": "latent-import awkward.csv",
    "select": "latent-select --fraction 0.5 blobs.h5",
    "gmm": "gmm-fit -k 4 --covariance full --probabilities blobs.h5",
    "gmm-choice": "gmm-fit -k 2..5 --covariance auto blobs.h5",
    "gmm-automatic": "gmm-fit blobs.h5",
    "gmm-streamed": "gmm-fit -k 5 --covariance diag --memory 1M large.h5",
    "gmm-wide": "gmm-fit -k 2 --covariance tied wide.npy",
    "gmm-awkward": "gmm-fit -k 3 --covariance full --weights weight --known known --noise"
    " awkward.csv",
    "gmm-from": "gmm-fit --from gmm.h5 select.h5",
    "vae": f"vae-train {NETWORK} blobs.h5",
    "vae-pixels": f"vae-train {NETWORK} --objective hfvae sprites.h5",
    "vae-factor": f"vae-train {NETWORK} --objective factor --precision float32 blobs.h5",
    "vae-counts": f"vae-train {NETWORK} --likelihood nb counts.npz",
    "chain": "gmm-fit -k 4 vae.h5",
    "vade": f"{VADE} blobs.h5",
    "vade-images": f"{VADE} sprites.h5",
    "vade-paper": f"{VADE} --recipe paper blobs.h5",
    "zsl": f"{ZSL} --unlabeled unseen.csv",
    "zsl-paper": f"{ZSL} --recipe paper --latent 6 {NETWORK}",
    "zsl-from": "zsl-train --from zsl.h5 unseen.csv",
    "predict": "zsl-predict -m zsl.h5 --top 2 --probabilities unseen.csv",
    "apply": "latent-apply -m chain.h5 --reconstruct select.h5",
    "impute": "latent-apply -m gmm-awkward.h5 --impute awkward.csv",
    "sample": "latent-sample -m gmm.h5 -n 100",
    "sample-decoded": "latent-sample -m vade.h5 -n 100",
    "elbo": "elbo-decompose --format h5 --samples 500 -m vae.h5 blobs.h5",
}


def write_csv(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%s", ",", header=header, comments="")


def write_inputs(folder):
    random = np.random.default_rng(0)
    group = np.arange(300) % 3
    x = (4 * np.eye(3)[group] + random.normal(size=(300, 3))).round(3)
    cells = np.where(random.random(x.shape) < 0.05, "", x)
    known = np.where(np.arange(300) < 30, np.array(["ash", "elm", "oak"])[group], "")
    weights = random.integers(1, 4, 300)
    write_csv(folder / "awkward.csv", "a,b,c,known,weight", cells, known, weights)
    np.save(folder / "wide.npy", random.normal(size=(300, 60)) + (group[:, None] == 0))
    counts = random.poisson(random.gamma(0.5, 2, (3, 40))[group])
    scipy.sparse.save_npz(folder / "counts.npz", scipy.sparse.csr_matrix(counts))

    traits = random.normal(size=(15, 4)).round(2)
    kinds = np.array([f"kind{i}" for i in range(15)])
    write_csv(folder / "classes.csv", "class,p,q,r,s", kinds, traits)
    means = 2 * traits @ random.normal(size=(4, 6))
    for name, which in [("seen", np.arange(240) % 12), ("unseen", 12 + np.arange(60) % 3)]:
        rows = (means[which] + random.normal(size=(len(which), 6))).round(3)
        write_csv(folder / f"{name}.csv", "label,u,v,w,x,y,z", kinds[which], rows)


def contents(path):
    """Everything but the history and the checksums, which only repeat other differences."""
    found = {}

    def keep(name, item):
        found.update({f"{name}@{key}": np.asarray(item.attrs[key]) for key in item.attrs})
        if isinstance(item, h5py.Dataset):
            found[name] = item[...]

    with h5py.File(path) as file:
        file.visititems(keep)
    return {k: v for k, v in found.items() if k != "history" and not k.endswith("@checksum")}


def difference(old, new):
    """In words, or None."""
    if old.dtype.kind in "OU" or new.dtype.kind in "OU":
        return None if old.tolist() == new.tolist() else "other text"
    if (old.dtype, old.shape) != (new.dtype, new.shape):
        return f"was {old.dtype} {old.shape}, is {new.dtype} {new.shape}"
    if old.tobytes() == new.tobytes():
        return None
    return f"differs by up to {np.nanmax(np.abs(old.astype(float) - new)):.3g}"


def compare(name, builds):
    """Gives the faults, and the names that are new."""
    for side, (tools, folder) in builds.items():
        tool, *arguments = COMMANDS[name].split()
        command = [tools / tool, "-q", *arguments, "-o", f"{name}.h5"]
        done = subprocess.run(command, cwd=folder, stderr=subprocess.PIPE, text=True)
        if done.returncode != 0:
            return [f"the {side} build ends with {done.returncode}: {done.stderr.strip()}"], []
    old, new = (contents(folder / f"{name}.h5") for _, folder in builds.values())
    found = {key: difference(old[key], new[key]) if key in new else "gone" for key in old}
    return [f"{key}: {how}" for key, how in found.items() if how], sorted(set(new) - set(old))


def main(old, new):
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        builds = {
            side: (Path(tools).resolve(), Path(scratch, side))
            for side, tools in [("old", old), ("new", new)]
        }
        for _, folder in builds.values():
            os.mkdir(folder)
            write_inputs(folder)
        for name, command in COMMANDS.items():
            faults, added = compare(name, builds)
            failed += bool(faults)
            print(f"{'DIFFERS' if faults else 'same':8}{command}")
            for line in faults + [f"new: {', '.join(added)}"] * bool(added):
                print(f"{'':12}{line}", flush=True)
    print(f"{failed} of {len(COMMANDS)} commands differ")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
