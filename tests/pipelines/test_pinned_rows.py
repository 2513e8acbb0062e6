"""latent-score does not count rows that gmm-fit --known was told the answer for."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from toolkit import Result, attempt, refused, report, sh, write_table

FIT = "gmm-fit -k 2 --known given"


@pytest.fixture
def labels():
    """They have nothing to do with the values, and every other one is given."""
    random = np.random.default_rng(0)
    labels = random.choice(["ash", "elm"], 400)
    given = np.where(np.arange(400) % 2 == 0, labels, "")
    write_table(
        "t.csv", ["label", "given", "a", "b"], labels, np.c_[given, random.random((400, 2))]
    )
    return labels


def test_only_the_other_rows_are_scored(labels):
    result = Result(f"{FIT} t.csv | tee model.h5")
    right = (np.array(result("rows/prediction")) == labels)[1::2]
    for source in ["cat model.h5", "latent-export model.h5"]:
        scores = report(f"{source} | latent-score")
        assert (scores["rows"], scores["pinned_rows"]) == (200, 200)
        expected = adjusted_rand_score(labels[1::2], result("rows/cluster")[1::2])
        assert scores["ari"] == pytest.approx(expected)
    scores = report("latent-score --predicted prediction model.h5")
    assert scores["accuracy"] == pytest.approx(right.mean())
    scores = report("latent-select --range 101.. model.h5 | latent-score --predicted prediction")
    assert scores["accuracy"] == pytest.approx(right[50:].mean())
    assert b"leaving out 200 rows" in attempt("latent-score model.h5").stderr


def test_nothing_is_scored_if_every_labelled_row_was_pinned(labels):
    sh(f"gmm-fit -k 2 --known label t.csv -o all.h5; {FIT} t.csv -o half.h5")
    refused("latent-score all.h5", "pinned")
    refused("latent-score --truth given half.h5", "pinned")


def test_rows_that_a_model_assigns_by_itself_are_all_scored(labels):
    sh(f"vae-train --epochs 2 t.csv | {FIT} -o model.h5")
    for later in ["latent-apply -m model.h5 t.csv", "latent-apply -m model.h5 <(cat model.h5)"]:
        assert report(f"{later} | latent-score")["rows"] == 400
    sh("gmm-fit -k 2 model.h5 -o again.h5")
    assert report("latent-score again.h5")["rows"] == 400
    assert report("latent-score --predicted previous_cluster again.h5")["rows"] == 200
