"""vade-cluster at its defaults, and on data where VaDE is known to go wrong."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from sklearn.datasets import load_digits, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from toolkit import ROOT, Result, blobs, refused, report, save, sh

BRIEF = "--pretrain-epochs 5 --epochs 5"
random = np.random.default_rng


def embedded_blobs(sizes, columns=50):
    """Blobs in five dimensions, mapped nonlinearly into many. Saves x.npy, and gives the labels."""
    labels = random(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    z = 7 * np.eye(5)[labels] + random(1).normal(size=(len(labels), 5))
    x = np.tanh(z @ random(2).normal(size=(5, columns)) / 8)
    save(x + 0.05 * random(3).normal(size=x.shape))
    return labels


def ari(result, labels):
    return adjusted_rand_score(labels, result("rows/cluster"))


@pytest.mark.parametrize("options", ["", "--pretrain-epochs 0", "--recipe paper --hidden 64"])
def test_five_blobs_give_five_clusters(options):
    labels = embedded_blobs([100] * 5)
    result = Result(f"vade-cluster -k 5 {options} x.npy")
    assert ari(result, labels) > 0.99
    assert "cluster sizes: 10" in result.log


def test_every_seed_finds_the_clusters_and_repeats_its_bytes():
    labels = embedded_blobs([60] * 5)
    outputs = set()
    for seed in range(1, 11):
        command = f"vade-cluster -k 5 --pretrain-epochs 20 --epochs 20 --seed {seed} x.npy"
        assert ari(Result(f"{command} | tee first.h5"), labels) > 0.98
        outputs.add(sh(f"{command} | cmp - first.h5; cat first.h5"))
    assert len(outputs) == 10


def test_weights_stay_valid_with_unequal_clusters_many_units_and_a_high_rate():
    labels = embedded_blobs([570, 30])
    result = Result("vade-cluster -k 2 --latent 100 --learning-rate 0.02 x.npy")
    assert ari(result, labels) > 0.95
    assert_allclose(result.stage["weights"], [0.95, 0.05], atol=0.01)
    assert result.stage["weights"][:].sum() == pytest.approx(1, abs=1e-12)
    assert (result.stage["covariances"][:] > 0).all()


def test_very_unequal_clusters_are_found():
    labels = embedded_blobs([1200, 200, 60, 40, 25])
    assert ari(Result("vade-cluster -k 5 x.npy"), labels) > 0.98


@pytest.mark.parametrize(
    ("sizes", "columns", "apart"), [([950, 50], 10, 6.5), ([700, 300], 1, 5), ([850, 150], 2, 4.5)]
)
def test_a_large_cluster_in_few_dimensions_is_not_cut_in_two(sizes, columns, apart):
    labels = np.repeat([0, 1], sizes)
    x = random(0).normal(size=(1000, columns))
    x[:, 0] += apart * labels
    assert ari(Result(f"vade-cluster -k 2 {save(x)}"), labels) > 0.9


def test_whole_numbers_and_flags_do_not_disconnect_the_knn_graph():
    x, labels = blobs([[0, 0], [8, 0], [0, 8]], each=250)
    flags = random(1).integers(0, 2, (750, 3))
    assert ari(Result(f"vade-cluster -k 3 {save(np.c_[x.round(), flags])}"), labels) > 0.98


def test_clusters_need_not_be_round():
    x, labels = make_circles(600, factor=0.4, noise=0.04, random_state=0)
    runs = [Result(f"vade-cluster -k 2 --seed {seed} {save(x)}") for seed in range(5)]
    assert np.median([ari(run, labels) for run in runs]) > 0.98


def test_curved_clusters_among_many_columns_are_not_taken_for_gaussians():
    x, labels = make_moons(5000, noise=0.06, random_state=0)
    draws = random(0)
    x = x @ draws.normal(size=(2, 40)) + 0.05 * draws.normal(size=(5000, 40))
    assert (
        ari(
            Result(f"vade-cluster -k 2 --hidden 64 --pretrain-epochs 5 --epochs 20 {save(x)}"),
            labels,
        )
        > 0.9
    )


def test_digits_in_a_plain_table_are_detected_as_images():
    x, labels = load_digits(return_X_y=True)
    result = Result(f"vade-cluster -k 10 {save(x[:1400])} | tee model.h5")
    assert "images of 8 x 8" in result.log
    assert ari(result, labels[:1400]) > 0.8  # k-means has 0.67
    new = Result(f"latent-apply -m model.h5 {save(x[1400:])}")
    assert ari(new, labels[1400:]) > 0.7


def test_the_results_follow_from_the_stored_mixture_as_the_manual_says():
    embedded_blobs([50] * 3)
    result = Result(f"vade-cluster -k 4 {BRIEF} --probabilities x.npy | tee vade.h5")
    m, log_v = result("embedding")[:, None], result("embedding_logvar")[:, None]
    mean, variance = result.stage["means"][:], result.stage["covariances"][:]

    def kl(mean, variance):
        spread = np.exp(log_v) + (m - mean) ** 2
        return (np.log(variance) - log_v + spread / variance - 1).sum(2) / 2

    log_joint = np.log(result.stage["weights"]) - kl(mean, variance)
    assert_allclose(result("probabilities"), softmax(log_joint, axis=1), atol=1e-4)
    assert_array_equal(result("rows/cluster"), result("probabilities").argmax(1))

    # Read as a plain VAE, the same networks differ in their KL term alone.
    with h5py.File("vade.h5", "r+") as file:
        file["model/0"].attrs["kind"] = "vae"
        del file["model/0"].attrs["checksum"]
    reconstruction = Result("latent-apply -m vade.h5 x.npy")("rows/elbo") + kl(0, 1)[:, 0]
    assert_allclose(result("rows/elbo"), reconstruction + logsumexp(log_joint, axis=1), atol=1e-3)
    assert result.stage.attrs["elbo"] == pytest.approx(result("rows/elbo").mean())


def test_a_model_assigns_rows_as_the_fit_did_and_draws_from_one_cluster():
    embedded_blobs([100] * 3)
    fit = Result("vade-cluster -k 3 x.npy | tee vade.h5")
    alone = Result(f"latent-apply -m vade.h5 {save(np.load('x.npy')[7:8], 'one.npy')}")
    for path in ("rows/cluster", "rows/elbo", "embedding"):
        assert_allclose(alone(path)[0], fit(path)[7], rtol=1e-4, atol=1e-4)
    for cluster in range(3):
        drawn = Result(f"latent-sample -m vade.h5 --cluster {cluster} -n 200")("data")
        assert_allclose(
            drawn.mean(0), np.load("x.npy")[fit("rows/cluster") == cluster].mean(0), atol=0.2
        )


def test_labels_do_not_matter_even_to_the_choice_of_restart():
    labels = embedded_blobs([40] * 4)
    command = f"latent-import x.npy --labels y.npy | vade-cluster -k 6 --restarts 3 {BRIEF}"
    embeddings = []
    for given in (labels, np.sort(labels)):
        save(given, "y.npy")
        embeddings.append(Result(command)("embedding"))
    assert_array_equal(*embeddings)


def test_the_papers_recipe_keeps_the_restart_with_the_highest_plain_elbo():
    result = Result(f"vade-cluster -k 3 --recipe paper --restarts 4 {BRIEF} iris.csv")
    elbos = [float(part.split()[0]) for part in result.log.split("done: ELBO")[1:]]
    assert len(set(elbos)) == 4
    assert result.stage.attrs["kept_restart"] == np.argmax(elbos) + 1
    assert result.stage.attrs["elbo"] == pytest.approx(max(elbos), abs=1e-3)
    assert list(result.stage["hidden"]) == [500, 500, 2000]
    assert set(result.stage["trace"]) == {"kl", "pretraining", "reconstruction"}


def test_the_papers_recipe_starts_from_clusters_that_lie_across_the_axes():
    labels = np.arange(600) % 2
    along, across = np.random.default_rng(0).normal(0, [[4], [0.3]], (2, 600))
    np.save("x.npy", np.c_[along + across + 4 * labels, along - across])
    sh("vae-train --beta 0 --hidden 4 --latent 2 --likelihood gaussian --epochs 1 x.npy -o ae.h5")
    with h5py.File("ae.h5", "r+") as file:  # the codes become the scaled rows
        encoder = file["model/0/encoder"]
        encoder["0/weights"][:] = np.c_[np.eye(2), -np.eye(2)]
        encoder["1/weights"][:, :2] = np.r_[np.eye(2), -np.eye(2)]
        encoder["0/bias"][:] = 0
        del file["model/0"].attrs["checksum"]
    result = Result("vade-cluster -k 2 --recipe paper --from ae.h5 --epochs 1 x.npy")
    weights = result.stage["weights"][:]
    means = result.stage["means"][:]
    # They lie side by side; a diagonal mixture would cut both in two, along their length.
    across, along = abs((means[0] - means[1]) @ [[1, 1], [-1, 1]])
    assert along < 1.5 * across and weights == pytest.approx([0.5, 0.5], abs=0.1)


def test_the_default_recipe_writes_the_restart_that_it_says_it_keeps():
    result = Result(f"vade-cluster -k 3 --restarts 4 {BRIEF} iris.csv")
    elbos = [float(part.split()[0]) for part in result.log.split("done: ELBO")[1:]]
    kept = result.stage.attrs["kept_restart"]
    assert len(set(elbos)) == 4 and f"keeping restart {kept}" in result.log
    assert result("rows/elbo").mean() == pytest.approx(elbos[kept - 1], abs=1e-3)


def test_from_a_vae_is_the_same_as_pre_training():
    whole = Result(f"vade-cluster -k 3 {BRIEF} iris.csv | tee vade.h5")
    parts = Result("vae-train --epochs 5 iris.csv | vade-cluster -k 3 --epochs 5 --from - iris.csv")
    assert_array_equal(parts("embedding"), whole("embedding"))
    continued = Result("vade-cluster --from vade.h5 --epochs 5 iris.csv")
    assert np.mean(continued("rows/cluster") == whole("rows/cluster")) > 0.9
    assert Result("vade-cluster --from vade.h5 -k 2 --epochs 5 iris.csv").stage["weights"].size == 2


def test_it_joins_a_pipeline_at_either_end():
    sh(f"vae-train --epochs 9 iris.csv | vade-cluster -k 3 {BRIEF} | gmm-fit -k 2 -o all.h5")
    assert report("latent-info all.h5")["stages"] == ["vae", "vade", "gmm"]
    again = Result("latent-apply -m all.h5 iris.csv")
    assert_array_equal(again("rows/cluster"), Result("cat all.h5")("rows/cluster"))
    assert Result("latent-sample -m all.h5 -n 5")("data").shape == (5, 4)


@pytest.mark.parametrize(("rows", "k"), [(2, 1), (2, 2), (5, 5), (7, 2)])
def test_a_few_rows_are_enough_to_run(rows, k):
    result = Result(f"vade-cluster -k {k} {save(random(0).normal(size=(rows, 3)))}")
    assert len(set(result("rows/cluster"))) == k


def test_equal_rows_share_a_cluster_and_cannot_fill_more():
    x, _ = blobs([[0, 0], [9, 0], [0, 9]], each=1)
    save(np.tile(x, (100, 1)))
    assert ari(Result("vade-cluster -k 3 x.npy"), np.tile([0, 1, 2], 100)) == 1
    refused("vade-cluster -k 4 x.npy", "4 clusters", "3 distinct rows")


def test_the_example_script_prints_the_papers_table():
    sh(f"latent-import x.npy --labels {save(embedded_blobs([60] * 3, 8), 'y.npy')} -o x.h5")
    lines = sh(f"{ROOT}/share/examples/baselines x.h5 3").decode().splitlines()
    table = {line.split()[0]: float(line.split()[1]) for line in lines[1:]}
    assert list(table) == ["GMM", "AE+GMM", "VAE+GMM", "VaDE"]
    assert table["VaDE"] > 0.98
