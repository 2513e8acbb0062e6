"""latent-score --batch, against numpy."""

from pathlib import Path

import numpy as np
import pytest
from toolkit import blobs, refused, report, save, sh


def reference(points, batches, labels):
    """The mixing and the purity, straight from their definitions."""
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)[:, :30]
    observed = (batches[nearest] != batches[:, None]).mean()
    classmates = (labels[:, None] == labels) & ~np.eye(len(labels), dtype=bool)
    elsewhere = classmates & (batches[:, None] != batches)
    expected = (elsewhere.sum(axis=1) / np.maximum(classmates.sum(axis=1), 1)).mean()
    return observed / expected, (labels[nearest] == labels[:, None]).mean()


def cells(shift=1.5):
    """Three classes, with unequal shares of three batches that lie `shift` apart."""
    points, labels = blobs([[0, 0, 0], [3, 0, 0], [0, 9, 0]], each=150)
    batches = np.random.default_rng(1).binomial(2, np.array([0.2, 0.5, 0.7])[labels])
    points[:, 2] += shift * batches
    return points, batches, labels


def embedded(points, name="x.h5", **entries):
    rows = " ".join(f"--rows {key}={save(values, key + '.npy')}" for key, values in entries.items())
    sh(f"latent-import --embedding {save(points)} {rows} -o {name}")
    return name


def test_mixing_and_purity_are_those_of_the_definition():
    points, batches, labels = cells()
    labels[0] = 7  # alone in its class
    found = report(f"latent-score --batch run {embedded(points, run=batches, label=labels)}")
    mixing, purity = reference(points, batches, labels)
    assert 0.2 < mixing < 0.8 and purity < 0.99
    wanted = {"batch_mixing": mixing, "label_purity": purity, "batches": 3, "mixing_rows": 450}
    assert found == pytest.approx(wanted)
    embedded(points, run=batches, kind=labels)
    assert report("latent-score --batch run --truth kind x.h5") == found


@pytest.mark.parametrize("entry", ["run", "label"])
def test_without_other_labels_all_rows_are_one_class(entry):
    points, batches, labels = cells()
    found = report(f"latent-score --batch {entry} {embedded(points, **{entry: batches})}")
    mixing, _ = reference(points, batches, 0 * labels)
    assert found == pytest.approx({"batch_mixing": mixing, "batches": 3, "mixing_rows": 450})


def test_rows_without_a_batch_or_a_label_are_not_even_neighbours():
    points, batches, labels = cells()
    no_batch, no_label = np.arange(450) % 7 == 0, np.arange(450) % 11 == 0
    Path("runs").write_text("\n".join(np.where(no_batch, "NA", np.array(list("abc"))[batches])))
    save(np.where(no_label, np.nan, labels), "labels.npy")
    sh(f"latent-import --embedding {save(points)} --rows run=runs --labels labels.npy -o x.h5")
    found, kept = report("latent-score --batch run x.h5"), ~(no_batch | no_label)
    wanted = reference(points[kept], batches[kept], labels[kept])
    assert (found["batch_mixing"], found["label_purity"]) == pytest.approx(wanted)
    assert found["mixing_rows"] == kept.sum()


def test_several_files_compare_from_mixed_to_separate():
    for shift in [0, 100]:
        points, batches, labels = cells(shift)
        embedded(points, f"{shift}.h5", run=batches % 2, label=labels)
    mixed, separate = report("latent-score --batch run 0.h5 100.h5")
    assert mixed["batch_mixing"] == pytest.approx(1, abs=0.03)
    assert separate["batch_mixing"] < 0.05
    assert b"\tbatch_mixing\tlabel_purity" in sh("latent-score --batch run 0.h5 100.h5")


def test_a_vae_is_scored_with_or_without_clusters():
    points, batches, labels = cells()
    sh(
        f"latent-import {save(points)} --rows run={save(batches, 'b.npy')}"
        f" --rows kind={save(labels, 'l.npy')} | vae-train --epochs 3 -o vae.h5;"
        "gmm-fit -k 3 vae.h5 -o gmm.h5"
    )
    mixing = report("latent-score --batch run vae.h5")
    assert report("latent-score --batch run gmm.h5") == report("latent-score gmm.h5") | mixing
    mixing = report("latent-score --batch run --truth kind vae.h5")
    clusters = report("latent-score --truth kind gmm.h5")
    assert report("latent-score --batch run --truth kind gmm.h5") == clusters | mixing
    refused("latent-score --batch run --truth kind --confusion vae.h5", '"cluster"')


def test_a_million_rows_are_scored_on_a_fixed_sample_of_them_all():
    """The first of two classes is mixed and the second is not, so the answer is a half."""
    points, labels = blobs([[0, 0], [50, 0]], each=500_000)
    batches = np.arange(len(labels)) % 2
    points[:, 1] += 50 * batches * labels
    command = f"latent-score --batch run {embedded(points, run=batches, label=labels)}"
    found = report(command)
    assert found["batch_mixing"] == pytest.approx(0.5, abs=0.02)
    assert (found["label_purity"], found["mixing_rows"]) == (1, 20_000)
    assert report(command + " --threads 1") == found


def test_what_cannot_be_scored_is_refused():
    points, batches, labels = cells()
    few = np.where(np.arange(450) < 30, batches, np.nan)
    embedded(points, run=batches, label=labels, same=0 * labels, copy=labels, few=few)
    refused("latent-score --batch Species iris.csv", "no embedding", "vae-train")
    refused("latent-score --batch donor x.h5", '"donor"', "run", "--batch")
    refused("latent-score --batch run --truth kind x.h5", '"kind"', "--truth")
    refused("latent-score --batch same x.h5", "only one batch")
    refused("latent-score --batch copy x.h5", "no class", "more than one batch")
    refused("latent-score --batch few x.h5", "30 rows", "more than 30")
    refused("latent-score --batch run --factors label x.h5", "--batch", "--factors", status=2)
    points[8, 1] = np.nan
    refused(f"latent-score --batch run {embedded(points, run=batches)}", "row 9", "missing")
