"""Reports on many files at once."""

import csv
import io

import numpy as np
import pytest
from toolkit import attempt, refused, report, sh


def table(command):
    text = io.StringIO(sh(command).decode())
    return list(csv.DictReader(text, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.fixture
def runs():
    fit = "gmm-fit --restarts 1 --moves 0 --init random iris.csv"
    sh(f"for k in 3 5; do for s in 1 2 3; do {fit} -k $k --seed $s -o run$k$s.h5; done; done")
    return [f"run{k}{seed}.h5" for k in (3, 5) for seed in (1, 2, 3)]


@pytest.mark.parametrize(
    ("tool", "key"), [("latent-info", "bic"), ("latent-score --truth Species", "ari")]
)
def test_a_row_for_each_file_with_the_options_that_differ(runs, tool, key):
    rows = table(f"{tool} run*.h5")
    assert [row["file"] for row in rows] == runs
    assert [row["components"] + row["seed"] for row in rows] == [name[3:5] for name in runs]
    assert not {"init", "restarts", "input", "gmm-fit/components"} & set(rows[0])
    alone = [report(f"{tool} {name}")[key] for name in runs]
    assert [row[key] for row in report(f"{tool} run*")] == alone
    assert [float(row[key]) for row in rows] == pytest.approx(alone, rel=1e-3)

    groups = report(f"{tool} --group-by components run*.h5")
    assert [(group["components"], group["runs"]) for group in groups] == [(3, 3), (5, 3)]
    for group, values in zip(groups, np.reshape(alone, (2, 3)), strict=True):
        assert group[f"{key}_mean"] == pytest.approx(values.mean())
        assert group[f"{key}_deviation"] == pytest.approx(values.std(ddof=1))
    assert groups[1][f"{key}_deviation"] > 0


def test_groups_that_mix_settings_or_name_nothing(runs):
    assert (
        b"differ in more than their seeds: components"
        in attempt("latent-info --group-by seed run*").stderr
    )
    assert attempt("latent-info --group-by components run*").stderr == b""
    refused("latent-info --group-by k run31.h5 run52.h5", "components, seed", status=2)
    refused("latent-info run31.h5 absent.h5", "absent.h5")
    assert "bic_deviation" not in table("latent-info --group-by seed run31.h5")[0]
    assert [row["file"] for row in table("latent-info --table run31.h5")] == runs[:1]


def test_flags_awkward_names_and_options_of_two_stages():
    sh(
        "cp iris.csv \"it's\t#1.csv\"; vae='vae-train --epochs 2';"
        "$vae --seed 1 --beta 2 it*.csv | gmm-fit -k 2 --seed 5 -o a.h5;"
        "$vae --seed 2 iris.csv | gmm-fit -k 2 --seed 6 --noise -o b.h5"
    )
    first, second = report("latent-info a.h5 b.h5")
    assert (first["vae-train/seed"], first["gmm-fit/seed"], first["beta"]) == (1, 5, 2)
    assert (first["input"], second["input"]) == ("it's\t#1.csv", "iris.csv")
    assert "noise" not in first and second["noise"] == "true"
    assert [row["noise"] for row in table("latent-info a.h5 b.h5")] == ["", "true"]

    rows = report("elbo-decompose --samples 50 a.h5 b.h5")
    alone = report("elbo-decompose --samples 50 b.h5")
    assert rows[1] | alone == rows[1] and rows[0]["kl"] != alone["kl"]
    refused("elbo-decompose a.h5 b.h5 -o terms.h5", "text or JSON", status=2)


def test_a_flag_before_the_input_is_not_taken_to_have_it_as_its_value():
    sh("gmm-fit -k 2 faithful.csv -o m.h5; latent-apply -m m.h5 faithful.csv -o a.h5")
    sh("latent-apply -m m.h5 --impute faithful.csv -o b.h5")
    row = report("latent-info a.h5 b.h5")[1]
    assert row["impute"] == "true" and "input" not in row
    line = report("latent-info b.h5")["history/1"].split("#")[0]
    assert sh(line) == sh("cat b.h5")
