"""The clusters that vade-cluster finds in data of many kinds, and how many."""

import h5py
import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_moons
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from toolkit import Result, Tissue, blobs, refused, report, save, sh

random = np.random.default_rng


def ari(result, labels):
    return adjusted_rand_score(labels, result("rows/cluster"))


def embeddings(clusters, each, noise=1.0):
    labels = np.arange(clusters * each) % clusters
    x = random(0).normal(size=(clusters, 96))[labels]
    x += noise * random(1).normal(size=x.shape)
    return x / np.linalg.norm(x, axis=1, keepdims=True), labels


def spirals():
    labels = np.arange(750) % 3
    turn = np.linspace(1, 9, 750)
    angle = turn + 2 * np.pi * labels / 3
    x = turn[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    return x + 0.05 * random(0).normal(size=x.shape), labels


@pytest.mark.parametrize("option", ["-k 3", ""])
def test_spirals_are_followed(option):
    x, labels = spirals()
    assert ari(Result(f"vade-cluster {option} {save(x)}"), labels) > 0.95


def test_moons_are_two_clusters_also_among_many_columns():
    x, labels = make_moons(600, noise=0.05, random_state=0)
    x = x @ random(0).normal(size=(2, 100)) + 0.05 * random(1).normal(size=(600, 100))
    assert ari(Result(f"vade-cluster --hidden 32 {save(x)}"), labels) > 0.95


def test_embeddings_are_compared_by_angle():
    x, labels = embeddings(6, 80, noise=1.5)
    x *= np.exp(0.5 * random(2).normal(size=(len(x), 1)))
    assert ari(Result(f"vade-cluster -k 6 {save(x)}"), labels) > 0.95


def test_copies_of_rows_count_once():
    x, labels = embeddings(6, 60, noise=1.5)
    rows = np.r_[np.arange(len(x)), np.repeat([0, 6, 12, 1, 7, 13], 100)]
    found = Result(f"vade-cluster -k 6 {save(x[rows])}")("rows/cluster")
    assert adjusted_rand_score(labels, found[: len(x)]) > 0.95


@pytest.mark.parametrize("option", ["-k 2", ""])
def test_equal_rows_of_a_few_ratings_all_count(option):
    x, labels = blobs([[3, 3], [6, 6]], each=450)
    ratings = (0.7 * x).round().clip(1, 5)
    assert ari(Result(f"vade-cluster {option} --epochs 50 {save(ratings)}"), labels) > 0.75


def test_documents_are_clustered_about_as_well_as_by_k_means():
    topics = random(0).dirichlet(np.full(600, 0.2), 4)
    labels = np.arange(600) % 4
    words = np.array(
        [random(i).multinomial(40, 0.4 * topics[c] + 0.001) for i, c in enumerate(labels)]
    )
    x = TfidfTransformer().fit_transform(words)
    sparse.save_npz("x.npz", x)
    peer = adjusted_rand_score(labels, KMeans(4, n_init=10, random_state=0).fit_predict(x))
    assert ari(Result("vade-cluster -k 4 x.npz"), labels) > peer - 0.05


def test_images_that_differ_in_brightness_alone_are_compared_by_their_pixels():
    labels = np.arange(300) % 2
    y, x = np.mgrid[:12, :12]
    centres = random(0).uniform(4, 8, (2, 300, 1, 1))
    spots = np.exp(-((y - centres[0]) ** 2 + (x - centres[1]) ** 2) / 20)
    images = (90 + 130 * labels[:, None, None]) * (spots + random(1).uniform(0, 0.1, spots.shape))
    result = Result(f"vade-cluster -k 2 {save(images.astype('u1'))}")
    assert ari(result, labels) > 0.9 and "compared by their pixels" in result.log


def test_the_number_of_types_of_cell_is_found():
    counts, types, _ = Tissue().draw(each=450)
    result = Result(f"vade-cluster {save(counts)}")
    assert result.stage.attrs["components"] == 3 and ari(result, types) > 0.98
    assert result.stage.attrs["stability"] > 0.95


@pytest.mark.parametrize(
    "x",
    [
        random(0).normal(size=(600, 1)),
        random(0).uniform(size=(600, 2)),
        random(0).normal(size=(600, 5)),
        random(0).normal(size=(600, 100)),
        random(0).normal(size=(600, 100)) + random(1).normal(size=(600, 1)),
        random(0).poisson(np.geomspace(0.1, 10, 200), (600, 200)),
    ],
)
def test_data_without_clusters_gives_one(x):
    result = Result(f"vade-cluster --pretrain-epochs 2 --epochs 2 {save(x)}")
    assert set(result("rows/cluster")) == {0} and "one cluster" in result.log


@pytest.mark.parametrize("count", [1, 2, 12])
@pytest.mark.parametrize("seed", range(3))
def test_chance_gaps_along_a_line_make_no_clusters(count, seed):
    along = random(seed).normal(size=600) + 12 * (np.arange(600) % count)
    x = np.c_[along, along + 0.02 * random(9).normal(size=600)]
    sh(f"vade-cluster --pretrain-epochs 1 --epochs 1 {save(x)} -o model.h5")
    assert report("latent-info model.h5")["components"] == count


def test_more_groups_along_a_line_than_a_mixture_finds_are_told_by_their_gaps():
    along, _ = blobs(12 * np.arange(30), each=50)
    sh(f"vade-cluster --pretrain-epochs 1 --epochs 1 {save(along)} -o model.h5")
    assert report("latent-info model.h5")["components"] == 30


def test_rows_on_which_seeds_disagree_get_no_high_confidence():
    save(random(0).normal(size=(800, 5)))
    first, *others = (Result(f"vade-cluster -k 4 --seed {seed} x.npy") for seed in range(4))
    assert any(ari(first, other("rows/cluster")) < 0.6 for other in others)
    assert len(set(first("rows/cluster"))) == 4
    assert first("rows/confidence").mean() < 0.8 and first("rows/confidence").max() < 0.99


def test_the_clusters_of_a_few_rows_of_noise_are_not_called_stable():
    sh(f"vade-cluster --epochs 1 {save(random(0).normal(size=(30, 4)))} -o model.h5")
    levels = report("latent-info model.h5")
    assert levels["levels/clusters"][0] == 1 and np.median(levels["levels/stability"][1:]) < 0.8


def test_the_model_is_as_good_as_a_plain_one_on_new_rows():
    x, _ = embeddings(5, 200)
    save(x[:600]), save(x[600:], "new.npy")
    vade = Result("vade-cluster -k 5 x.npy | latent-apply new.npy")("rows/elbo").mean()
    vae = Result("vae-train x.npy | latent-apply new.npy")("rows/elbo").mean()
    assert vade > vae - 0.02 * abs(vae)


def nested_clusters():
    """Three groups of three clusters. Saves x.npy, and gives the finer labels."""
    labels = np.arange(720) % 9
    centres = np.repeat(random(0).normal(size=(3, 80)), 3, axis=0) + 0.35 * random(1).normal(
        size=(9, 80)
    )
    save(centres[labels] + random(2).normal(size=(720, 80)))
    return labels


def test_the_resolution_gives_coarser_or_finer_clusters():
    nested_clusters()
    brief = "vade-cluster --pretrain-epochs 1 --epochs 1 x.npy --resolution"
    coarse, middle, fine = (
        Result(f"{brief} {x}").stage.attrs["components"] for x in (0.3, 1, 1e308)
    )
    assert coarse <= middle <= fine and coarse < fine
    refused(f"{brief} 2 -k 3", "--resolution", status=2)


def test_another_level_is_taken_from_the_model():
    labels = nested_clusters()
    sh("vade-cluster --resolution 3 x.npy -o model.h5")
    levels = report("latent-info model.h5")["levels/clusters"]
    assert 3 in levels and len(report("latent-info model.h5")["levels/stability"]) == len(levels)
    result = Result("vade-cluster --from model.h5 -k 3 x.npy")
    assert "a level of the model" in result.log and ari(result, labels // 3) > 0.98
    with h5py.File("model.h5") as file:
        stored = file["model/0/cluster_levels/rows/cluster"][levels.index(3)]
    assert np.mean(stored == result("rows/cluster")) > 0.99

    other = Result(f"vade-cluster --from model.h5 -k 3 {save(np.load('x.npy')[::-1], 'y.npy')}")
    assert "not for these rows" in other.log and ari(other, labels[::-1] // 3) > 0.98
    shared = Result("vade-cluster --from model.h5 --epochs 1 --model-only x.npy")
    assert "rows" not in shared.stage["cluster_levels"]
    assert "--resolution" not in shared("history")[-1]  # which would choose K anew


def test_a_sample_of_the_rows_gives_the_clusters_of_all():
    x, labels = embeddings(4, 200)
    result = Result(f"vade-cluster --sample 300 {save(x)}")
    assert "a sample of 300 rows" in result.log and ari(result, labels) > 0.95
    refused("vade-cluster --sample 2 -k 3 x.npy", "raise --sample")
