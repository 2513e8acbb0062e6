"""latent-score without labels, its F1, and the digits of reports."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, f1_score, silhouette_score
from toolkit import Result, Tissue, attempt, blobs, refused, report, save, sh


def write(name, points=None, **columns):
    pd.DataFrame(points).add_prefix("x").assign(**columns).to_csv(name, index=False)
    return name


def lines(command):
    return dict(line.split("\t", 1) for line in sh(command).decode().splitlines())


@pytest.mark.parametrize("seed", range(3))
def test_the_silhouette_of_a_table_is_that_of_scikit_learn(seed):
    """With repeated rows, a cluster of one row, noise, and a row without a cluster."""
    random = np.random.default_rng(seed)
    points, clusters = blobs(random.normal(size=(4, 3)), each=30, seed=seed)
    points *= [1, 3, 50]
    points[10:20] = points[40:50]
    clusters = np.r_[np.nan, -1, -1, 9, clusters[4:]]
    found = report(f"latent-score {write('t.csv', points, cluster=clusters)}")
    points, clusters = points[3:], clusters[3:]
    assert found == pytest.approx(
        {
            "silhouette": silhouette_score(points, clusters),
            "standardised_silhouette": silhouette_score(points / points.std(0), clusters),
            "silhouette_space": "data",
            "silhouette_rows": 117,
            "rows": 119,
            "clusters": 6,
        },
        abs=1e-6,
    )


def test_the_silhouette_is_in_the_space_that_was_clustered_or_in_the_table_that_is_named():
    sh("vae-train --epochs 3 iris.csv | gmm-fit -k 3 -o deep.h5; gmm-fit -k 3 iris.csv -o plain.h5")
    deep, plain = Result("cat deep.h5"), Result("cat plain.h5")
    found = report("latent-score deep.h5")
    wanted = silhouette_score(deep("embedding"), deep("rows/cluster"))
    assert found["silhouette"] == pytest.approx(wanted, abs=1e-5)
    assert found["silhouette_space"] == "embedding"
    assert report("latent-score --truth Species deep.h5")["silhouette"] == found["silhouette"]

    iris = pd.read_csv("iris.csv")
    iris.assign(unfitted=np.arange(150) % 7).to_csv("wider.csv", index=False)
    wanted = silhouette_score(iris.iloc[:, :4], plain("rows/cluster"))
    for command in [
        "latent-score --data iris.csv plain.h5",
        "latent-score --data wider.csv plain.h5",
        "latent-apply -m plain.h5 --with-data wider.csv | latent-score",
    ]:
        assert report(command)["silhouette"] == pytest.approx(wanted)
    estimated = report("latent-score plain.h5")
    assert estimated["silhouette"] == pytest.approx(wanted, abs=0.03)
    assert (estimated["silhouette_space"], estimated["rows"]) == ("model", 150)

    iris.iloc[[1, 0, *range(2, 150)]].to_csv("swapped.csv", index=False)
    refused("latent-score --data swapped.csv plain.h5", "swapped.csv", "--data")


def test_a_large_input_is_scored_on_a_seeded_sample_of_all_its_rows():
    points, clusters = blobs([[0, 0], [3, 0], [0, 9]], each=10_000)
    command = f"latent-score {write('t.csv', points, cluster=clusters)}"
    first, second = report(command + " --threads 1"), report(command + " --seed 1")
    assert first == report(command + " --threads 3") != second
    assert (first["silhouette_rows"], first["rows"]) == (5000, 30_000)
    wanted = silhouette_score(points[::10], clusters[::10])
    assert [first["silhouette"], second["silhouette"]] == pytest.approx([wanted] * 2, abs=0.02)


def test_a_missing_value_counts_as_the_mean_and_an_empty_row_not_at_all():
    points, clusters = blobs([[0, 0], [3, 3]], each=20)
    points[0] = points[5, 1] = np.nan
    found = report(f"latent-score {write('t.csv', points, cluster=clusters)}")
    points[5, 1] = np.nanmean(points[:, 1])
    assert found["silhouette"] == pytest.approx(silhouette_score(points[1:], clusters[1:]))


def test_without_labels_only_the_options_that_need_them_fail():
    sh("gmm-fit -k 1 faithful.csv -o one.h5")
    assert report("latent-score one.h5") == {"rows": 272, "clusters": 1}
    assert report(f"latent-score {write('t.csv', cluster=[0, 1, 1])}")["clusters"] == 2
    for option in ["--truth label", "--per-class", "--confusion"]:
        refused(f"latent-score {option} one.h5", '"label"', "--truth")
    refused("latent-score faithful.csv", '"cluster"')


def test_runs_agree_by_the_adjusted_rand_index_on_rows_that_are_paired():
    points = np.random.default_rng(0).random((90, 2))
    table = pd.DataFrame(points, columns=["a", "b"]).assign(name=[f"n{i}" for i in range(90)])
    table.to_csv("t.csv", index=False)
    table[::-1].to_csv("reversed.csv", index=False)
    table[["a", "b"]].sample(frac=1, random_state=0).to_csv("nameless.csv", index=False)
    runs = {}
    for k, seed, name in [(3, 1, "t"), (3, 2, "t"), (3, 3, "reversed"), (5, 1, "t"), (5, 2, "t")]:
        sh(f"gmm-fit -k {k} --seed {seed} --restarts 1 --moves 0 --init random {name}.csv -o r.h5")
        runs[f"run{k}{seed}.h5"] = Result("cat r.h5")("rows/cluster")[:: 1 if name == "t" else -1]
        Path("r.h5").rename(f"run{k}{seed}.h5")
    sh("gmm-fit -k 3 nameless.csv -o unpaired.h5")

    unpaired, *rows = report("latent-score unpaired.h5 run*")
    assert "agreement" not in unpaired
    for row in rows:
        others = [clusters for name, clusters in runs.items() if name != row["file"]]
        wanted = np.mean([adjusted_rand_score(runs[row["file"]], other) for other in others])
        assert row["agreement"] == pytest.approx(wanted) and wanted < 1
    for group in report("latent-score --group-by components run*"):
        own = [runs[name] for name in runs if name.startswith(f"run{group['components']}")]
        pairs = itertools.combinations(own, 2)
        assert group["agreement_mean"] == pytest.approx(
            np.mean([adjusted_rand_score(*pair) for pair in pairs])
        )
    done = attempt("latent-score unpaired.h5 run*")
    header = done.stdout.decode().splitlines()[0].split("\t")
    assert header[:3] == ["file", "agreement", "silhouette"] and b"cannot be paired" in done.stderr
    assert header.index("clusters") < header.index("components") < header.index("seed")


def test_tables_from_another_program_are_paired_by_their_columns():
    points, clusters = blobs([0, 9], each=5)
    write("a.csv", points, cluster=clusters)
    write("b.csv", points, cluster=1 - clusters)
    write("c.csv", points[::-1], cluster=clusters)
    rows = report("latent-score a.csv b.csv c.csv")
    assert [row.get("agreement") for row in rows] == [1, 1, None]
    write("bare.csv", cluster=clusters)
    assert b"warning: taking the rows" in attempt("latent-score a.csv bare.csv").stderr


@pytest.mark.parametrize("clusters", [3, 4, 6])
def test_f1_is_that_of_scikit_learn_under_the_best_matching(clusters):
    random = np.random.default_rng(clusters)
    labels = random.integers(0, 4, 300)
    found = np.where(random.random(300) < 0.6, labels + 1, random.integers(0, 9, 300)) % clusters
    classes, matched = linear_sum_assignment(pd.crosstab(labels, found), maximize=True)
    predictions = pd.Series(found).map(dict(zip(matched, classes, strict=True))).fillna(9)
    wanted = f1_score(labels, predictions, labels=range(4), average=None)
    for results in [{"cluster": found}, {"prediction": predictions}]:
        scores = report(f"latent-score {write('t.csv', label=labels, **results)}")
        assert [scores[f"class_f1/{c}"] for c in range(4)] == pytest.approx(wanted)
        assert scores["macro_f1"] == pytest.approx(wanted.mean())
    scores = report(f"latent-score --per-class {write('t.csv', label=labels, cluster=found)}")
    for c, cluster in zip(classes, matched, strict=True):
        assert scores[f"class_cluster/{c}"] == str(cluster)
        assert scores[f"class_accuracy/{c}"] == pytest.approx(
            np.mean(found[labels == c] == cluster)
        )


def test_many_classes_and_tables_of_runs_list_each_f1_only_on_request():
    write("many.csv", label=np.arange(102) // 2, cluster=np.arange(102) // 3)
    write("few.csv", label=[0, 0, 1], cluster=[0, 1, 1])
    for inputs in ["many.csv", "few.csv few.csv"]:
        assert b"class_f1" not in sh(f"latent-score {inputs}")
        assert b"class_f1" in sh(f"latent-score --per-class {inputs}")


def test_lines_are_rounded_but_json_and_options_are_not():
    write("t.csv", label=[0, 0, 1], cluster=[0, 1, 1])
    assert lines("latent-score t.csv")["cluster_accuracy"] == "0.6667"
    assert report("latent-score t.csv")["cluster_accuracy"] == 2 / 3

    fit = f"gmm-fit -k 1 {save(blobs([0], each=9000)[0])}"
    sh(f"{fit} --tol 0.0123456 -o a.h5; {fit} --tol 0.0123457 -o b.h5")
    shown, full = lines("latent-info a.h5"), report("latent-info a.h5")
    assert float(shown["bic"]) == round(full["bic"], 2) != full["bic"]
    assert "0.0123456" in shown.values() and shown["sizes"] == "9000"
    assert [row["tol"] for row in report("latent-info --group-by tol a.h5 b.h5")] == [
        0.0123456,
        0.0123457,
    ]
    assert sh("latent-info a.h5 b.h5").endswith(b"\t0.0123457\n")


def test_an_estimate_ends_at_the_second_digit_of_its_error():
    sh("vae-train --epochs 2 iris.csv -o vae.h5")
    command = "elbo-decompose -m vae.h5 iris.csv"
    value, error = lines(command)["reconstruction"].split("\t")
    assert len(error.lstrip("0.")) == 2 and len(value.split(".")[1]) == len(error.split(".")[1])
    assert float(value) == pytest.approx(report(command)["reconstruction"], abs=float(error) / 10)


def test_the_silhouette_of_counts_does_not_follow_their_totals():
    counts, types, _ = Tissue().draw()
    counts *= np.random.default_rng(0).integers(1, 30, (len(counts), 1))
    totals = counts.sum(axis=1, keepdims=True)
    expected = silhouette_score(np.log1p(counts / totals * np.exp(np.log(totals).mean())), types)
    found = report(f"latent-score {write('t.csv', counts, cluster=types)}")["silhouette"]
    assert found == pytest.approx(expected, abs=1e-3)
