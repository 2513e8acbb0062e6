"""Models that are conditioned on batches and other covariates."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score
from toolkit import Result, Tissue, refused, report, save, sh

TRAIN = "vae-train --covariates batch"


def mixing(command):
    return report(f"{command} | latent-score --batch batch")


def test_batches_mix_and_types_stay_apart():
    Tissue().write("cells.h5", "abc")
    assert mixing("vae-train cells.h5")["batch_mixing"] < 0.2
    scores = mixing(f"{TRAIN} cells.h5")
    assert scores["batch_mixing"] > 0.9 and scores["label_purity"] > 0.95


def test_clusters_are_types_and_not_batches():
    _, types, _ = Tissue().write("cells.h5", "abc")
    found = Result("vade-cluster -k 3 --covariates batch cells.h5")("rows/cluster")
    assert adjusted_rand_score(types, found) > 0.95


def test_a_type_that_one_batch_lacks_is_not_merged_with_another():
    Tissue().write("all.h5", "ab", each=300)
    sh("latent-select --where batch=a all.h5 -o a.h5")
    sh("latent-select --where batch=b --where 'label!=0' all.h5 -o b.h5")
    scores = mixing(f"latent-import a.h5 b.h5 | {TRAIN}")
    assert scores["batch_mixing"] > 0.9 and scores["label_purity"] > 0.95


def test_a_number_is_regressed_out_of_a_table():
    random = np.random.default_rng(0)
    age, signal = random.uniform(20, 80, 600), random.normal(size=600)
    x = np.outer(age / 10, [1, -1, 2, 0]) + np.outer(signal, [1, 2, 0, 1])
    table = np.c_[x + 0.1 * random.normal(size=x.shape), age]
    np.savetxt("t.csv", table, delimiter=",", header="a,b,c,d,age", comments="")
    codes = Result("vae-train --covariates age t.csv | tee model.h5")("embedding")

    def explained(values):
        design = np.c_[codes, np.ones(600)]
        return (design @ np.linalg.lstsq(design, values, rcond=None)[0]).var() / values.var()

    assert explained(age) < 0.1 and explained(signal) > 0.9
    for years in (30, 70):
        drawn = Result(f"latent-sample -m model.h5 -n 500 --at age={years}")("data")
        assert drawn[:, 2].mean() == pytest.approx(years / 5, abs=0.3)
    refused("latent-sample -m model.h5 --at age=old", "is a number")
    np.savetxt("new.csv", x, delimiter=",", header="a,b,c,d", comments="")
    refused("latent-apply -m model.h5 new.csv", 'no column "age"')


@pytest.mark.parametrize("named", [True, False])
def test_labels_transfer_to_a_batch_that_the_model_has_never_seen(named):
    tissue = Tissue()
    tissue.write("reference.h5", "ab")
    counts, types, _ = tissue.write("query.h5", "z")
    query = "query.h5" if named else save(counts)
    result = Result(f"{TRAIN} reference.h5 | gmm-fit --known label | latent-apply {query}")
    assert "1 level that it has not seen" in result.log and "warning" not in result.log
    assert np.mean(np.array(result("rows/prediction"), int) == types) > 0.97
    assert np.mean(result("rows/anomaly") > 0.99) < 0.1


def test_a_new_batch_changes_nothing_for_the_known_ones():
    tissue = Tissue()
    tissue.write("reference.h5", "ab")
    tissue.write("query.h5", "z")
    trained = Result(f"{TRAIN} reference.h5 | tee model.h5")
    both = Result("latent-import reference.h5 query.h5 | latent-apply -m model.h5")
    for name in ["embedding", "rows/elbo"]:
        assert_allclose(both(name)[:400], trained(name), rtol=1e-5, atol=1e-5)


def test_rows_are_drawn_and_reconstructed_at_a_given_batch():
    counts, _, batches = Tissue().write("cells.h5", "ab", each=300)
    sh(f"{TRAIN} cells.h5 -o model.h5")

    def profile(rows):
        return np.log(rows.sum(axis=0) / rows.sum() + 1e-4)

    for command in ["latent-sample -n 600", "latent-apply --reconstruct cells.h5"]:
        for own, other in ["ab", "ba"]:
            rows = Result(f"{command} -m model.h5 --at batch={own}")("data")
            errors = [(profile(rows) - profile(counts[batches == b])).std() for b in (own, other)]
            assert errors[0] < errors[1] / 3
    assert set(Result("latent-sample -m model.h5")("rows/batch")) == {"a", "b"}
    refused("latent-sample -m model.h5 --at batch=c", 'no level "c"', "a, b")
    refused("latent-sample -m model.h5 --at donor=a", "the model has batch", status=2)
    refused("latent-apply -m model.h5 --at batch=a cells.h5", "--reconstruct", status=2)


def test_the_decomposition_has_the_elbo_of_the_rows():
    Tissue().write("cells.h5", "ab")
    elbo = Result(f"{TRAIN} cells.h5 | tee model.h5")("rows/elbo").mean()
    assert report("elbo-decompose -m model.h5 cells.h5")["elbo"] == pytest.approx(elbo, abs=0.5)


def test_training_continues_with_a_further_batch():
    tissue = Tissue()
    tissue.write("first.h5", "ab")
    tissue.write("all.h5", "abc")
    sh(f"{TRAIN} first.h5 -o model.h5")
    scores = mixing("vae-train --from model.h5 all.h5 | latent-apply all.h5")
    assert scores["batch_mixing"] > 0.85 and scores["label_purity"] > 0.95


def test_covariates_that_cannot_serve_are_refused():
    Tissue().write("cells.h5", "ab")
    sh(f"latent-import cells.h5 --rows id={save(np.arange(400).astype(str))} -o named.h5")
    refused("vae-train --covariates donor cells.h5", "donor")
    refused("vae-train --covariates id named.h5", 'no level of the covariate "id"')
