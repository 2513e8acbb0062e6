"""Networks on counts: the negative binomial, the rule that chooses it, and counts as they come."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import mmwrite
from scipy.sparse import coo_matrix
from scipy.stats import nbinom, spearmanr
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from toolkit import Result, Tissue, refused, save

random = np.random.default_rng


def cells(rows=600, genes=100, theta=3):
    """Three types of cell, with library sizes that differ far more than the types do."""
    labels = np.arange(rows) % 3
    rates = np.exp(random(0).normal(size=genes) + 0.5 * random(1).normal(size=(3, genes)))
    means = rates[labels] * np.exp(0.6 * random(2).normal(size=(rows, 1)))
    return random(3).negative_binomial(theta, theta / (theta + means)), labels, means


COUNTS = cells()[0]


@pytest.mark.parametrize(
    ("values", "likelihood"),
    [
        (COUNTS, "nb"),
        (COUNTS.astype("f4"), "nb"),
        (np.minimum(COUNTS, 255).astype("u1"), "nb"),
        (random(0).poisson(1, (200, 64)), "nb"),
        (random(0).poisson(np.geomspace(0.002, 5, 500), (300, 500)), "nb"),
        (random(0).poisson(np.geomspace(0.001, 0.1, 500), (600, 500)), "nb"),
        (COUNTS * random(0).uniform(0.9, 1, COUNTS.shape), "nb"),
        (1e4 * COUNTS / COUNTS.sum(axis=1, keepdims=True), "gaussian"),
        (np.log1p(COUNTS), "gaussian"),
        (COUNTS - 1, "gaussian"),
        (COUNTS[:, :16], "mixed"),
        (load_digits().data, "mixed"),
        (random(0).integers(0, 5, (200, 50)), "mixed"),
        (np.c_[COUNTS[:, :9], COUNTS[:, 9:] > 4], "gaussian"),
        (random(0).normal(np.arange(40, 80), 3, (200, 40)).round(), "mixed"),
    ],
)
def test_auto_chooses_nb_for_counts_only(values, likelihood):
    result = Result(f"vae-train --epochs 1 {save(values)}")
    assert result.stage.attrs["likelihood"] == likelihood
    assert f"the likelihood is {likelihood}" in result.log


def test_types_are_found_rather_than_library_sizes_and_samples_look_like_counts():
    x, labels, means = cells()
    result = Result(f"vade-cluster -k 3 {save(x)} | tee model.h5")
    assert adjusted_rand_score(labels, result("rows/cluster")) > 0.9
    truth = nbinom.logpmf(x, 3, 3 / (3 + means)).sum(1).mean()
    assert result("rows/elbo").mean() == pytest.approx(truth, rel=0.03)
    assert np.median(np.exp(10 * result.stage["likelihood/shape"][:])) == pytest.approx(3, rel=0.4)
    drawn = Result("latent-sample -m model.h5 -n 3000")("data")
    assert (drawn == np.round(drawn)).all()
    assert_allclose(drawn.mean(0), x.mean(0), rtol=0.3, atol=0.05)
    assert np.log(drawn.sum(1)).std() == pytest.approx(np.log(x.sum(1)).std(), rel=0.15)


def test_empty_rows_and_columns_and_a_huge_count_do_not_derail_training():
    x = COUNTS.copy()
    x[:, 2] = x[10] = 0
    x[20, 4] = 10**9
    result = Result(f"vae-train --likelihood nb --epochs 30 {save(x)}")
    assert np.isfinite(np.delete(result("embedding"), 10, axis=0)).all()
    assert np.nanmax(result("rows/elbo")) < 0 and np.nanargmin(result("rows/elbo")) == 20


@pytest.mark.parametrize("tool", ["vae-train", "vade-cluster -k 2 --pretrain-epochs 0"])
def test_nb_refuses_what_is_not_a_count(tool):
    x = COUNTS.astype(float)
    x[3, 6] = -1
    refused(f"{tool} --likelihood nb {save(x)}", "needs counts", "row 4, column 7 is -1")
    refused(f"{tool} --likelihood nb {save(np.log1p(COUNTS / 3))}", "needs counts", "raw counts")


def named(counts, name):
    table = pd.DataFrame(counts).add_prefix("gene")
    table.to_csv(name, index=False)
    return table


def test_counts_that_are_not_quite_whole_are_counts():
    x, types, _ = Tissue().draw(each=600)
    corrected = np.maximum(x - random(0).exponential(0.1, x.shape), 0)
    result = Result(f"vae-train {save(corrected)} | gmm-fit -k 3")
    assert result["model/0"].attrs["likelihood"] == "nb"
    assert adjusted_rand_score(types, result("rows/cluster")) > 0.95


def test_a_query_may_lack_some_columns():
    tissue = Tissue()
    named(tissue.draw(each=600)[0], "reference.csv")
    x, types, _ = tissue.draw(each=300)
    named(x, "query.csv").iloc[:, 30:].to_csv("query.csv", index=False)
    result = Result(
        "vae-train reference.csv | gmm-fit -k 3 | tee model.h5 | latent-apply query.csv"
    )
    assert "lacks 30 of the model's 200 columns" in result.log
    assert adjusted_rand_score(types, result("rows/cluster")) > 0.95
    assert np.mean(result("rows/anomaly") > 0.99) < 0.05
    imputed = Result("latent-apply -m model.h5 --impute query.csv")("data")
    assert (imputed[:, 30:] == x[:, 30:]).all()
    assert_allclose(imputed[:, :30].mean(axis=0), x[:, :30].mean(axis=0), rtol=0.3, atol=0.1)
    named(x, "few.csv").iloc[:, :20].to_csv("few.csv", index=False)
    refused("latent-apply -m model.h5 few.csv", "gene20")


def test_a_new_type_and_empty_rows_are_anomalies_and_depth_is_not():
    tissue = Tissue()
    save(tissue.draw(each=900)[0], "reference.npy")
    ordinary = tissue.draw(each=600)[0]
    tissue.log_rates[:] = tissue.log_rates.mean(axis=0) + 0.6 * random(5).normal(size=200)
    query = np.r_[ordinary, tissue.draw(each=100)[0], np.zeros((5, 200), int)]
    anomaly = Result(f"vae-train reference.npy | latent-apply {save(query)}")("rows/anomaly")
    assert abs(spearmanr(anomaly[:600], ordinary.sum(axis=1))[0]) < 0.25
    assert np.mean(anomaly[:600] > 0.99) < 0.04
    assert np.mean(anomaly[600:700] > 0.99) > 0.8 and (anomaly[700:] == 1).all()


def test_few_rows_of_many_columns_are_not_overfitted_nor_trained_in_vain():
    tissue = Tissue(genes=1000)
    save(tissue.draw(each=300)[0], "train.npy")
    save(tissue.draw(each=300)[0], "test.npy")
    vae = Result("vae-train train.npy | latent-apply test.npy")
    vade = Result("vade-cluster -k 3 train.npy | latent-apply test.npy")
    assert vae.stage.attrs["epochs"] <= vae.stage.attrs["kept_epoch"] + 5
    assert vade("rows/elbo").mean() > vae("rows/elbo").mean() - 1
    assert np.mean(vade("rows/anomaly") > 0.99) < 0.08  # the scale rests on 30 rows


@pytest.mark.parametrize("seed", range(3))
def test_one_population_is_one_cluster_and_idle_units_are_zero(seed):
    tissue = Tissue()
    tissue.log_rates[:] = tissue.log_rates[0]
    result = Result(f"vae-train --seed {seed} {save(tissue.draw(each=600)[0])} | gmm-fit")
    assert (result("rows/cluster") == 0).all() and "gmm-fit: warning" not in result.log
    used = result("embedding").any(axis=0).sum()
    assert used == max(result["model/0"].attrs["active_units"], 1) < 10


def test_the_columns_that_vary_within_batches_are_chosen():
    types, batches = np.arange(600) % 3, np.arange(600) // 300
    log_means = np.tile(random(0).normal(size=2500), (600, 1))
    log_means[:, :50] = 1 + random(1).normal(size=(3, 50))[types]
    log_means[:, 50:100] = 1 + 1.5 * random(2).normal(size=(2, 50))[batches]
    named(random(3).poisson(np.exp(log_means)), "x.csv")
    train = f"latent-import x.csv --rows batch={save(batches)} | vae-train --epochs 1"

    def chosen(options):
        columns = Result(f"{train} {options}")("model/0/columns")
        return np.array([int(name.removeprefix("gene")) for name in columns])

    assert len(chosen("")) == 2000 and len(chosen("--top-columns all")) == 2500
    assert np.mean(chosen("--top-columns 40 --covariates batch") < 50) > 0.9
    assert np.mean(chosen("--top-columns 40") < 50) < 0.7


@pytest.mark.parametrize("tool", ["vae-train | gmm-fit -k 3", "vade-cluster -k 3"])
def test_empty_rows_are_reported_and_shape_nothing(tool):
    x = Tissue().draw(each=300)[0]
    plain = Result(f"latent-import {save(x)} | {tool}")
    padded = Result(f"latent-import {save(np.r_[np.zeros((40, 200), int), x])} | {tool}")
    assert "40 empty rows" in padded.log
    assert (padded("embedding")[40:] == plain("embedding")).all()
    assert (padded("rows/cluster")[40:] == plain("rows/cluster")).all()
    assert np.isnan(padded("embedding")[:40]).all() and (padded("rows/anomaly")[:40] == 1).all()
    assert padded("rows/confidence")[:40].max() < 0.4


def test_hashtags_do_not_make_the_clusters():
    x, types, _ = Tissue().draw(each=300)
    tags = random(0).poisson(5 + 2000 * np.eye(3)[np.arange(300) // 100])
    Path("filtered").mkdir()
    mmwrite("filtered/matrix.mtx", coo_matrix(np.c_[x, tags].T))
    kinds = 200 * ["Gene Expression"] + 3 * ["Antibody Capture"]
    features = [f"id{j}\tgene{j}\t{kind}\n" for j, kind in enumerate(kinds)]
    Path("filtered/features.tsv").write_text("".join(features))
    Path("filtered/barcodes.tsv").write_text("".join(f"cell{i}\n" for i in range(300)))
    assert adjusted_rand_score(types, Result("vade-cluster -k 3 filtered")("rows/cluster")) > 0.95
