"""UMAP layouts, their kept coordinates, names on a map, and panels."""

from itertools import combinations

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from pictures import COLOURS, Picture, assert_same_points, corners
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors
from toolkit import Result, Tissue, blobs, refused, save, sh


def places(command):
    kept = Result(command + " --format h5")
    return np.c_[kept("rows/umap_x"), kept("rows/umap_y")]


def neighbour_agreement(found, labels):
    return np.mean(labels[NearestNeighbors().fit(found).kneighbors()[1]] == labels[:, None])


def ten_blobs():
    x, labels = blobs(12 * np.eye(10), each=30)
    sh(f"latent-import --embedding {save(x)} --labels {save(labels, 'y.npy')} -o z.h5")
    return x, labels


def test_a_map_of_digits_is_as_trustworthy_as_that_of_umap_learn():
    x = load_digits().data
    found = places(f"latent-plot scatter {save(x)}")
    assert trustworthiness(x, found, n_neighbors=15) > 0.983  # umap-learn has 0.988


def test_an_embedding_is_mapped_with_its_clusters_apart_named_and_without_ellipses():
    ten_blobs()
    clusters = Result("gmm-fit -k 10 --covariance diag z.h5 | tee fit.h5")("rows/cluster")
    found, picture = places("latent-plot scatter fit.h5"), Picture("latent-plot scatter fit.h5")
    assert silhouette_score(found, clusters) > 0.75
    assert_same_points(picture.dots(COLOURS[1]), found[clusters == 1], 0.01)
    assert "UMAP 1" in picture.texts and not picture.find(**{"stroke-width": "0.9"})
    for name, at in picture.tags().items():
        assert clusters[np.linalg.norm(found - picture.values(at[None]), axis=1).argmin()] == int(
            name
        )
    assert len(picture.tags()) == 10
    assert Picture("latent-plot scatter --layout pca fit.h5").find(**{"stroke-width": "0.9"})


def test_a_table_gets_principal_components_only_if_they_show_it_well():
    x = ten_blobs()[0]
    for rows, title in [
        (x, "UMAP 1"),
        (x[:90], "PC 1"),
        (x[:, :3], "PC 1"),
        (x * [9, 9, *[1] * 8], "PC 1"),
    ]:
        assert any(t.startswith(title) for t in Picture(f"latent-plot scatter {save(rows)}").texts)


def test_the_seed_alone_decides_the_map():
    save(np.random.default_rng(0).normal(size=(600, 120)))
    first = places("latent-plot scatter --threads 1 x.npy")
    assert np.array_equal(first, places("latent-plot scatter --threads 3 x.npy"))
    assert not np.allclose(first, places("latent-plot scatter --seed 1 x.npy"))


@pytest.mark.parametrize("rows", [1, 2, 3, 16])
def test_tiny_and_constant_tables_have_a_map(rows):
    for x in (np.random.default_rng(0).normal(size=(rows, 4)), np.ones((rows, 4))):
        found = places(f"latent-plot scatter {save(x)}")
        assert np.isfinite(found).all()
        assert len(np.unique(found, axis=0)) == len(np.unique(x, axis=0))


def test_copies_share_a_place_and_only_an_empty_row_has_none():
    x, labels = blobs(12 * np.eye(3).repeat(3, axis=1), each=60)
    x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan
    x[5, 0] = np.inf
    x = np.c_[np.r_[x, x[[0] * 200], np.full((1, 9), np.nan)], np.full(381, np.nan)]
    found = places(f"latent-plot scatter {save(x)}")
    assert neighbour_agreement(found[:180], labels) > 0.97
    assert (found[180:380] == found[0]).all() and np.isnan(found[380]).all()


def test_counts_are_compared_apart_from_their_totals():
    counts, types, _ = Tissue().draw()
    counts *= np.random.default_rng(0).integers(1, 30, (len(counts), 1))
    assert neighbour_agreement(places(f"latent-plot scatter {save(counts)}"), types) > 0.97


@pytest.mark.parametrize("numbers", [0, 3])
def test_the_categories_of_a_model_count(numbers):
    random, kinds = np.random.default_rng(0), np.arange(200) % 2
    table = pd.DataFrame(random.normal(size=(200, numbers)), columns=list("xyz"[:numbers]))
    for name in "abcdef":
        table[name] = np.where(kinds ^ (random.random(200) < 0.05), "yes", "no")
    table.to_csv("t.csv", index=False)
    found = places("gmm-fit -k 2 --categorical all t.csv | latent-plot scatter t.csv")
    assert neighbour_agreement(found, kinds) > 0.9


def test_kept_coordinates_are_reused_selected_and_dropped_with_their_embedding():
    labels = ten_blobs()[1]
    kept = places("latent-plot scatter --seed 5 z.h5")
    sh("latent-plot scatter --seed 5 z.h5 -o map.h5")
    assert_same_points(
        Picture("latent-plot scatter map.h5").dots(COLOURS[2]), kept[labels == 2], 0.01
    )
    assert np.array_equal(
        places("latent-select --where label=2 map.h5 | latent-plot scatter"), kept[labels == 2]
    )
    assert np.array_equal(places("gmm-fit -k 2 map.h5 | latent-plot scatter"), kept)
    assert np.array_equal(
        places("latent-plot scatter --seed 0 map.h5"), places("latent-plot scatter z.h5")
    )
    assert not [name for name in Result("vae-train --epochs 1 map.h5")["rows"] if "umap" in name]


def test_a_kept_map_follows_its_rows_and_is_never_a_feature_or_stacked():
    table = pd.DataFrame(ten_blobs()[0]).add_prefix("x")
    table.insert(0, "id", [f"r{n}" for n in table.index])
    table.to_csv("t.csv", index=False)
    table[::-1].to_csv("reversed.csv", index=False)
    kept = places("vae-train --epochs 1 t.csv | latent-plot scatter --seed 5")
    sh("vae-train --epochs 1 t.csv | latent-plot scatter --seed 5 -o map.h5")
    assert np.array_equal(places("latent-plot scatter -m map.h5 reversed.csv"), kept[::-1])
    sh("latent-export map.h5 --columns umap_x,umap_y --into t.csv -o mapped.csv")
    assert Result("latent-import mapped.csv")("columns") == list(table)[1:]
    assert "umap_x" not in Result("latent-import map.h5 map.h5")["rows"]


def test_a_map_is_dropped_with_the_columns_that_it_was_made_from():
    x, labels = blobs(12 * np.eye(4), each=30)
    pd.DataFrame(x, columns=list("abcd")).assign(kind=labels).to_csv("t.csv", index=False)
    sh("latent-import --annotate kind t.csv | latent-plot scatter --layout umap -o map.h5")
    sh("latent-import --columns a,b,c t.csv -o fewer.h5")
    for options in ("--columns a,b,c", "--drop d", "--annotate d", "--like fewer.h5"):
        result = Result(f"latent-import {options} map.h5")
        assert "umap_x" not in result["rows"] and "other columns" in result.log
    for options in ("--drop kind", "--columns a,b,c,d", "--like map.h5"):
        assert "umap_x" in Result(f"latent-import {options} map.h5")["rows"]


def test_results_that_pair_with_the_rows_are_drawn_without_applying_the_model():
    x = blobs(12 * np.eye(3), each=30)[0]
    table = pd.DataFrame(x, columns=list("abc")).assign(id=[f"row{i}" for i in range(90)])
    table.to_csv("t.csv", index=False)
    table.drop(columns="c").to_csv("fewer.csv", index=False)  # which the model would refuse
    sh("vae-train --epochs 1 t.csv -o fit.h5")
    found = Result("latent-plot scatter --layout umap --format h5 -m fit.h5 fewer.csv")
    assert np.array_equal(found("embedding"), Result("cat fit.h5")("embedding"))


def test_an_anndata_file_is_drawn_on_its_own_map():
    x = blobs(12 * np.eye(3), each=30)[0].astype("f4")
    own = np.random.default_rng(0).normal(size=(90, 2))
    anndata.AnnData(x, obsm={"X_umap": own}, dtype="f4").write_h5ad("own.h5ad")
    anndata.AnnData(x, obsm={"X_umap": x}, dtype="f4").write_h5ad("three.h5ad")
    sh("gmm-fit -k 3 own.h5ad -o gmm.h5; vae-train --epochs 1 own.h5ad -o vae.h5")
    for options in ("", "-m gmm.h5"):
        assert np.array_equal(places(f"latent-plot scatter {options} own.h5ad"), own)
    assert "UMAP 1" in Picture("latent-plot scatter own.h5ad").texts
    assert not np.allclose(places("latent-plot scatter -m vae.h5 own.h5ad"), own)
    sh("latent-plot scatter -m gmm.h5 --seed 0 own.h5ad -o map.h5")
    anew = places("latent-plot scatter map.h5")
    for source in ("-m map.h5 own.h5ad", "own.h5ad:X", "three.h5ad"):
        assert np.array_equal(places(f"latent-plot scatter {source}"), anew)
    assert "umap_x" not in h5py.File("gmm.h5")["rows"]


def test_coordinates_reach_anndata_and_tables():
    x = ten_blobs()[0].astype("f4")
    anndata.AnnData(x, dtype="f4").write_h5ad("cells.h5ad")
    pd.DataFrame(x, columns=list("abcdefghij")).to_csv("t.csv", index=False)
    sh("vade-cluster -k 10 --epochs 1 cells.h5ad | latent-plot scatter -o map.h5")
    sh("latent-export map.h5 --into cells.h5ad -o into.h5ad; latent-export map.h5 -o new.h5ad")
    for name in ("into.h5ad", "new.h5ad"):
        cells = anndata.read_h5ad(name)
        assert np.array_equal(cells.obsm["X_umap"], places("latent-plot scatter map.h5"))
        assert "cluster" in cells.obs and "umap_x" not in cells.obs
    sh("gmm-fit -k 10 --covariance diag t.csv | latent-plot scatter t.csv -o map.h5")
    sh("latent-export map.h5 --into t.csv -o into.csv; latent-import into.csv -o again.h5")
    found = pd.read_csv("into.csv")[["umap_x", "umap_y"]].to_numpy("f4")
    assert np.array_equal(found, places("latent-plot scatter map.h5"))
    assert h5py.File("again.h5")["data"].shape == x.shape
    pd.read_csv("t.csv")[::-1].to_csv("reversed.csv", index=False)
    refused("latent-export map.h5 --into reversed.csv", "another order")


def test_77_clusters_have_colours_of_their_own_and_names_that_do_not_overlap():
    x, clusters = blobs(np.random.default_rng(0).normal(size=(77, 2)) * 30, each=10)
    sh(f"latent-import {save(x)} --rows cluster={save(clusters, 'c.npy')} -o x.h5")
    picture = Picture("latent-plot scatter x.h5")
    dots = picture.marks[1:771]
    assert len({mark.get("fill") for mark in dots}) == len(picture.tags()) == 77
    for (a, at), (b, other) in combinations(picture.tags().items(), 2):
        half_widths = 0.64 * 6 * len(a + b) / 2  # a digit is 0.64 em wide
        assert abs(at - other)[0] > half_widths or abs(at - other)[1] > 6


def test_groups_that_are_mixed_are_not_named_on_the_map():
    x, labels = blobs([[0, 0], [9, 0]])
    batches = save(np.arange(200) % 2, "b.npy")
    sh(f"latent-import {save(x)} --labels {save(labels, 'y.npy')} --rows batch={batches} -o x.h5")
    assert set(Picture("latent-plot scatter x.h5").tags()) == {"0", "1"}
    assert not Picture("latent-plot scatter --by batch x.h5").tags()


def test_panels_share_their_axes_and_each_has_its_own_rows():
    table = pd.read_csv("iris.csv")
    picture = Picture("latent-plot scatter --columns 1,3 --split-by Species iris.csv")
    frames = picture.find("polygon", stroke="#000000")
    assert len(frames) == 3
    for frame, colour, (name, own) in zip(frames, COLOURS, table.groupby("Species"), strict=True):
        before = picture.marks[: picture.marks.index(frame)]
        dots = np.array([corners(m).mean(axis=0) for m in before if m.get("fill") == colour])
        found = picture.values(dots - corners(frame)[0])
        assert_same_points(found, own.iloc[:, [0, 2]].to_numpy(), 0.01)
        assert name in picture.texts
    assert len(picture.find(fill="#dddddd")) == 3 * 150


def test_what_cannot_apply_to_a_layout():
    for command, *words in [
        ("scatter --layout umap --columns 1,2", "--layout cannot apply"),
        ("scatter --layout pca --seed 1", "--seed cannot apply"),
        ("scatter --layout pca -o x.h5", "--layout umap"),
        ("density -o x.h5", ".png"),
        ("scatter --title a -o x.h5", "--title cannot apply"),
        ("scatter --xscale log", "PCA", "--columns"),
    ]:
        refused(f"latent-plot {command} iris.csv", *words, status=2)
    refused("latent-plot scatter --split-by eruptions faithful.csv", "up to 64 panels")
