"""Runs the real tools, and reads what they write with h5py. Tests run in an empty folder."""

import io
import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = sorted(path.stem for path in (ROOT / "tools").glob("*.cpp"))
BIN = Path(os.environ.get("LATENT_BIN", ROOT / "build/bin"))
if not (BIN / "latent-embed").exists():  # it needs ONNX Runtime
    TOOLS.remove("latent-embed")
# Shared memory alone, so that the ranks need no network.
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader"
    if any(BIN.parent.glob("lib*/**/latent-mpi.so"))
    else None
)
SANITIZED = "LATENT_SANITIZED" in os.environ  # set by .ci/sanitize
COVARIANCES = ["spherical", "diag", "tied", "full"]


def attempt(command):
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )


def sh(command):
    done = attempt(command)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


class Result(h5py.File):
    """The HDF5 output of a command, with its standard error in `log`."""

    def __init__(self, command):
        done = attempt(command)
        assert done.returncode == 0, done.stderr.decode()
        super().__init__(io.BytesIO(done.stdout), "r")
        self.log = done.stderr.decode()

    def __call__(self, path):
        """An array, or a list if it is text."""
        return self[path].asstr()[:].tolist() if self[path].dtype == object else self[path][:]

    @property
    def stage(self):
        return self[f"model/{len(self['model']) - 1}"]


def report(command):
    return json.loads(sh(command + " --json"))


def refused(command, *words, status=1):
    """Checks that a tool fails with that status, one line that has the words, and no output."""
    done = attempt(command.replace(" ", " -q ", 1))
    message = done.stderr.decode()
    assert (done.returncode, done.stdout) == (status, b""), message
    assert message.startswith(command.split()[0] + ": ") and message.count("\n") == 1, message
    for word in words:
        assert word in message


def peak_megabytes(command):
    """A child of Python would inherit its peak, so GNU time stands between."""
    if SANITIZED:
        pytest.skip("a sanitizer has memory of its own")
    sh(f"/usr/bin/time -f %M -o peak.txt {command}")
    return int(Path("peak.txt").read_text()) / 1024


def contents(path):
    """Every array and attribute of a file."""
    found = {}

    def keep(name, item):
        found.update(
            {f"{name}@{key}": np.asarray(value).tolist() for key, value in item.attrs.items()}
        )
        if isinstance(item, h5py.Dataset):
            found[name] = item[:].tolist() if item.dtype == object else item[:].tobytes()

    with h5py.File(path) as file:
        file.visititems(keep)
    return found


def differences(first, second):
    """The names of the arrays and attributes in which two files differ."""
    a, b = contents(first), contents(second)
    return sorted(name for name in a | b if a.get(name) != b.get(name))


def parameters(path):
    """The weights and biases of a file's networks, as one vector."""
    stage = Result(f"cat {path}").stage
    names = [name for name in contents(path) if name.endswith(("weights", "/bias", "noise"))]
    return np.concatenate([stage.file[name][:].ravel() for name in names])


def assert_same_order(first, second):
    """Checks that two scores rank rows alike, without ties but those of equal rows."""
    order = np.argsort(second)
    apart = np.diff(second[order]) > 1e-6
    assert (np.diff(first[order])[apart] > 0).all()


def save(values, name="x.npy"):
    np.save(name, values)
    return name


def blobs(centres, each=100, seed=0):
    """Unit Gaussians about the centres, and their labels."""
    centres = np.array(centres, float).reshape(len(centres), -1)
    labels = np.repeat(np.arange(len(centres)), each)
    noise = np.random.default_rng(seed).normal(size=(len(labels), centres.shape[1]))
    return centres[labels] + noise, labels


def awkward_table():
    """With missing values, blank rows, a total, a constant, weights and a few labels."""
    random = np.random.default_rng(0)
    x, labels = blobs(4 * random.normal(size=(3, 4)), each=20_000)
    x = np.c_[x, x.sum(axis=1), np.ones(len(x))]
    x[::50, 1] = x[7::1000] = np.nan
    np.save("x.npy", x)
    np.save("w.npy", random.integers(0, 3, len(x)))
    np.save("known.npy", np.where(random.random(len(x)) < 0.01, labels, -1))
    sh("latent-import x.npy --rows w=w.npy --rows known=known.npy -o awkward.h5")


def edit_stage(path, **arrays):
    """Changes the last stage of a model, as a user who gives a start would."""
    with h5py.File(path, "r+") as file:
        stage = file[f"model/{len(file['model']) - 1}"]
        stage.attrs.pop("checksum", None)
        for name, values in arrays.items():
            stage[name][...] = values


def write_table(name, header, names, values):
    lines = [",".join(map(str, [first, *rest])) for first, rest in zip(names, values, strict=True)]
    Path(name).write_text("\n".join([",".join(header), *lines]) + "\n")
    return name


class Zoo:
    """Classes whose means follow their attributes, but not exactly. The last six are unseen."""

    def __init__(self, seed=0, noise=1.0, quirks=0.3, classes=30):
        self.random = np.random.default_rng(seed)
        codes = self.random.permutation(1024)[:classes]
        self.attributes = (codes[:, None] >> np.arange(10)) & 1
        self.means = np.tanh((self.attributes - 0.5) @ self.random.normal(size=(10, 24)) / 2)
        self.means += quirks * self.random.normal(size=self.means.shape)
        self.names = np.array([f"kind {c}" for c in range(classes - 1)] + ["zebra"])
        self.seen, self.noise = classes - 6, noise
        self.header = ["class", *(f"a{j}" for j in range(10))]
        write_table("classes.csv", self.header, self.names, self.attributes)

    def draw(self, name, seen=0, unseen=0):
        """Writes a table with that many rows of each class; `unseen` may be a list."""
        sizes = np.r_[np.full(self.seen, seen), np.broadcast_to(unseen, 6)]
        labels = np.repeat(np.arange(len(sizes)), sizes)
        rows = self.means[labels] + self.noise * self.random.normal(size=(len(labels), 24))
        write_table(name, ["label", *(f"x{j}" for j in range(24))], self.names[labels], rows)
        return rows, labels


class Tissue:
    """Counts of three types of cell. Batches and totals differ more than the types do."""

    def __init__(self, genes=200):
        self.random = np.random.default_rng(0)
        self.log_rates = self.random.normal(size=genes) + 0.6 * self.random.normal(size=(3, genes))

    def draw(self, batches="a", each=200):
        """The counts, types and batches of that many cells for each letter of `batches`."""
        names = np.repeat(list(batches), each)
        types = np.arange(len(names)) % 3
        genes = self.log_rates.shape[1]
        effects = [0.8 * np.random.default_rng(ord(name)).normal(size=genes) for name in names]
        depths = 0.5 * self.random.normal(size=(len(names), 1))
        means = np.exp(self.log_rates[types] + effects + depths)
        return self.random.negative_binomial(5, 5 / (5 + means)), types, names

    def write(self, name, batches, each=200):
        """The same, and as a file in which the types are labels."""
        counts, types, names = self.draw(batches, each)
        annotations = f"--labels {save(types, 'y.npy')} --rows batch={save(names, 'batch.npy')}"
        sh(f"latent-import {save(counts, 'counts.npy')} {annotations} -o {name}")
        return counts, types, names
