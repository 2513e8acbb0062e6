"""Runs the real tools, and reads what they write with h5py. Tests run in an empty folder."""

import io
import json
import subprocess
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
TOOLS = sorted(path.stem for path in (ROOT / "tools").glob("*.cpp"))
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


def save(values, name="x.npy"):
    np.save(name, values)
    return name


def blobs(centres, each=100, seed=0):
    """Unit Gaussians about the centres, and their labels."""
    centres = np.array(centres, float).reshape(len(centres), -1)
    labels = np.repeat(np.arange(len(centres)), each)
    noise = np.random.default_rng(seed).normal(size=(len(labels), centres.shape[1]))
    return centres[labels] + noise, labels


def edit_stage(path, **arrays):
    """Changes the last stage of a model, as a user who gives a start would."""
    with h5py.File(path, "r+") as file:
        stage = file[f"model/{len(file['model']) - 1}"]
        stage.attrs.pop("checksum", None)
        for name, values in arrays.items():
            stage[name][...] = values
