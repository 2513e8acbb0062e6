"""A model remembers what its columns were like, and matches those of new tables with care."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from toolkit import Result, refused, save, sh

VALUES = np.random.default_rng(0).uniform([20, 3, 0], [70, 9, 1], (60, 3)).round(2)


def table(name, header="share,cost,x", values=VALUES, signs=("", "", "")):
    rows = [",".join(f"{v:g}{sign}" for v, sign in zip(row, signs, strict=True)) for row in values]
    Path(name).write_text("\n".join([header, *rows]))
    return name


@pytest.mark.parametrize("fit", ["gmm-fit -k 1", "vae-train --epochs 1"])
@pytest.mark.parametrize(("old", "new"), [("%", ""), ("", "%"), ("$", "€")])
def test_a_column_with_another_sign_is_refused(fit, old, new):
    table("old.csv", signs=("", old, ""))
    table("new.csv", signs=("", new, ""))
    sh(f"latent-import old.csv | tee old.h5 | {fit} -o model.h5; latent-import new.csv -o new.h5")
    for command in (
        "apply -m model.h5",
        "import old.csv",
        "import old.h5",
        "import --like model.h5",
    ):
        for source in ("new.csv", "new.h5"):
            refused(f"latent-{command} {source}", source, 'column "cost"', old or new)
    expected = Result("latent-apply -m model.h5 old.csv")("rows/anomaly")
    for source in ("<(latent-import --ignore-signs new.csv)", save(VALUES)):
        assert_array_equal(Result(f"latent-apply -m model.h5 {source}")("rows/anomaly"), expected)


@pytest.mark.parametrize("fit", ["gmm-fit -k 2", "vae-train --epochs 1", "vade-cluster -k 2"])
def test_rows_unlike_the_training_rows_draw_a_warning_that_names_the_columns(fit):
    sh(f"{fit} --model-only {table('old.csv')} -o model.h5")
    table("new.csv", values=VALUES * [0.01, 1, 1])
    for command in ("latent-apply -m model.h5", fit.split()[0] + " --from model.h5"):
        warning = [
            line for line in Result(f"{command} new.csv").log.split("\n") if "outside" in line
        ]
        assert len(warning) == 1 and '"share"' in warning[0] and '"cost"' not in warning[0]
    table("one.csv", values=VALUES[:1] * [1, 1000, 1])
    assert 'training rows in column "cost"' in Result("latent-apply -m model.h5 one.csv").log


def test_rows_like_the_training_rows_draw_no_warning():
    random = np.random.default_rng(0)
    for draw in (random.normal, lambda size: random.poisson(0.3, size)):
        sh(f"gmm-fit -k 1 --covariance diag {save(draw(size=(100, 300)))} -o model.h5")
        for rows in (1, 2, 5, 400):
            new = save(draw(size=(rows, 300)))
            assert "outside" not in Result(f"latent-apply -m model.h5 {new}").log


def scores(source):
    return Result(f"latent-apply -m model.h5 {source}")("rows/log_likelihood")


def test_names_match_in_another_case_unless_both_cases_occur():
    sh(f"gmm-fit -k 1 {table('old.csv')} -o model.h5")
    assert_array_equal(scores(table("new.csv", "X,Cost,SHARE", VALUES[:, ::-1])), scores("old.csv"))
    sh(f"gmm-fit -k 1 {table('old.csv', 'a,A,b')} -o model.h5")
    assert_array_equal(scores(table("new.csv", "B,A,a", VALUES[:, ::-1])), scores("old.csv"))
    refused(f"latent-apply -m model.h5 {table('new.csv', 'a,c,b')}", '"A"')


@pytest.mark.parametrize(
    ("old", "new"), [("g,h,g", "g,h,g-1"), ("g,h,g-1", "g,h,g"), ("g,h,g",) * 2]
)
def test_repeated_names_match_only_in_the_same_order(old, new):
    sh(f"latent-import {table('old.csv', old)} | gmm-fit -k 1 -o model.h5")
    assert_array_equal(scores(table("new.csv", new)), scores("old.csv"))
    first, second, third = new.split(",")
    table("new.csv", f"{first},{third},{second}", VALUES[:, [2, 0, 1]])
    refused("latent-apply -m model.h5 new.csv", 'called "g"', "order")
