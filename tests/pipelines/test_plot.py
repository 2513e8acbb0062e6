"""Each kind of picture shows the values that it should."""

import colorsys
import os
import re
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from pictures import COLOURS, GREY, Picture, assert_same_points, corners, number
from PIL import Image, ImageColor
from scipy import stats
from sklearn.decomposition import PCA
from toolkit import ROOT, Result, attempt, blobs, edit_stage, refused, save, sh


def iris():
    return pd.read_csv("iris.csv").iloc[:, :4].to_numpy()


def principal(x):
    """With the greatest loading of each axis positive."""
    pca = PCA(2).fit(x)
    for axis in pca.components_:
        axis *= np.sign(axis[np.abs(axis).argmax()])
    return pca


def hue(colour):
    return 360 * colorsys.rgb_to_hsv(*ImageColor.getrgb(colour))[0]


def make_images(shape=(6, 4)):
    x = np.random.default_rng(0).integers(0, 256, (40, *shape), dtype="u1")
    x[:, 0, 0], x[:, 0, 1] = 0, 255
    sh(f"latent-import {save(x)} --labels {save(np.arange(40) % 3, 'labels.npy')} -o images.h5")
    return x


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_scatter_projects_rows_and_ellipses_on_the_principal_components(covariance):
    fit = f"gmm-fit -k 3 --covariance {covariance} iris.csv"
    model, picture = Result(fit), Picture(f"{fit} | latent-plot scatter iris.csv")
    pca = principal(iris())
    assert f"PC 1 ({100 * pca.explained_variance_ratio_[0]:.1f}% of variance)" in picture.texts
    ellipses = picture.find("polygon", **{"stroke-width": "0.9"})
    for k, colour in enumerate(COLOURS):
        wanted = pca.transform(iris())[model("rows/cluster") == k]
        assert_same_points(picture.dots(colour), wanted, 2e-3)
        spread = model("model/0/covariances")[k]
        spread = pca.components_ @ (spread if spread.ndim == 2 else np.diag(spread))
        offsets = picture.values(corners(ellipses[k])) - pca.transform(model("model/0/means"))[k]
        squares = np.sum(offsets @ np.linalg.inv(spread @ pca.components_.T) * offsets, axis=1)
        assert squares == pytest.approx(stats.chi2(2).ppf(0.95), rel=0.01)


def test_columns_in_different_units_are_standardised():
    x = iris() * [1, 1000, 1, 1]
    picture = Picture(f"latent-plot scatter --layout pca {save(x)}")
    x = stats.zscore(x)
    assert_same_points(picture.dots(COLOURS[0]), principal(x).transform(x), 2e-3)
    assert sum("standardised" in text for text in picture.texts) == 2


def test_model_and_rows_come_by_either_way():
    sh("gmm-fit -k 3 iris.csv -o model.h5; gmm-fit -k 3 --model-only iris.csv -o bare.h5")
    wanted = sh("latent-plot scatter -m model.h5 iris.csv")
    for command in (
        "cat model.h5 | latent-plot scatter iris.csv",
        "latent-plot scatter iris.csv < bare.h5",
        "cat iris.csv | latent-plot scatter -m model.h5",
        "latent-plot -m - scatter iris.csv < model.h5",
    ):
        assert sh(command) == wanted
    assert sh("latent-plot scatter iris.csv") != wanted
    done = attempt("gmm-fit -q absent | latent-plot scatter iris.csv")
    assert done.returncode == 1 and b"standard input is empty" in done.stderr


@pytest.mark.parametrize("fit", ["vae-train --latent 2 {} | gmm-fit", "vade-cluster --latent 2 {}"])
def test_an_embedding_needs_no_other_file(fit):
    sh(fit.format("--epochs 20 iris.csv") + " -k 2 -o model.h5")
    picture, model = Picture("echo unread | latent-plot scatter model.h5"), Result("cat model.h5")
    assert_same_points(
        picture.dots(COLOURS[1]), model("embedding")[model("rows/cluster") == 1], 2e-3
    )
    spreads = [np.diag(s) if s.ndim == 1 else s for s in model.stage["covariances"]]
    drawn = set()
    for curve in picture.find(**{"stroke-width": "0.9"}):
        offsets = picture.values(corners(curve)) - model.stage["means"][:][:, None]
        squares = np.sum(offsets @ np.linalg.pinv(spreads) * offsets, axis=2)
        (k,) = np.flatnonzero(np.isclose(squares.max(axis=1), stats.chi2(2).ppf(0.95), 0.02))
        drawn.add(k)
    assert drawn == {0, 1}
    assert sh("latent-plot scatter -m model.h5") == sh("latent-plot scatter model.h5")
    bare = Picture("latent-plot scatter model.h5:embedding")
    assert "cluster" in bare.texts and not bare.find(**{"stroke-width": "0.9"})


def test_other_rows_get_clusters_of_their_own_and_pinned_rows_keep_theirs():
    x, labels = blobs([[0, 0], [20, 0]])
    labels[0] = 1
    sh(f"latent-import {save(x)} --rows known={save(labels, 'known.npy')} -o x.h5")
    sh("gmm-fit -k 2 --known known x.h5 -o model.h5")
    pinned = Picture("latent-plot scatter -m model.h5 x.h5")
    assert_same_points(pinned.dots(COLOURS[1]), x[labels == 1], 0.01)
    others = Picture(f"latent-plot scatter -m model.h5 {save(np.roll(x, 50, axis=0))}")
    assert others.dots(COLOURS[1])[:, 0].min() > 10 > others.dots(COLOURS[0])[:, 0].max()


def test_noise_is_grey_and_incomplete_rows_are_skipped():
    x = np.r_[blobs([[0, 0], [9, 0]])[0], [[60, 60], [-50, 40], [np.nan, 1]]]
    picture = Picture(f"gmm-fit -k 2 --noise {save(x)} | latent-plot scatter x.npy")
    assert_same_points(picture.dots(GREY), x[200:202], 0.02)
    assert len(picture.dots(COLOURS[0])) == len(picture.dots(COLOURS[1])) == 100
    assert "noise" in picture.texts


def test_a_measurement_gets_a_continuous_scale():
    picture = Picture("latent-plot scatter --columns waiting,eruptions --by waiting faithful.csv")
    waiting = pd.read_csv("faithful.csv").waiting
    assert picture.dots("#440154")[:, 0].max() == pytest.approx(waiting.quantile(0.01), abs=0.5)
    assert picture.dots("#fde725")[:, 0].min() == pytest.approx(waiting.quantile(0.99), abs=0.5)
    assert picture.texts.count("waiting") == 2


def test_many_groups_differ_in_colour_or_shape_and_the_legend_covers_nothing():
    x, labels = blobs(9 * np.mgrid[:9, :12].reshape(2, -1).T, each=30)
    sh(f"latent-import {save(x)} --labels {save(labels, 'labels.npy')} -o x.h5")
    picture = Picture("latent-plot scatter x.h5")
    keys = [m for m in picture.marks[picture.marks.index(picture.frame) :] if m.tag != "text"]
    keys = [m for m in keys if m.get("fill") != "none"]
    looks = {(m.get("fill"), *np.round(corners(m) - corners(m)[0]).flat) for m in keys}
    assert len(looks) == 100 and "and 8 more" in picture.texts
    assert min(corners(m)[:, 0].min() for m in keys) > corners(picture.frame)[:, 0].max()
    tag = picture.values(np.array([picture.place("59")]))[0]
    assert tag == pytest.approx(np.median(x[labels == 59], axis=0), abs=4)


def test_a_million_points_make_a_small_file_in_which_a_small_group_shows():
    x, labels = blobs([[0, 0], [12, 0]], each=500_000)
    x[:40], labels[:40] = 0.02 * x[:40], 2
    sh(f"latent-import {save(x)} --labels {save(labels, 'labels.npy')} -o x.h5")
    sh("for type in png svg pdf; do latent-plot scatter x.h5 -o x.$type; done")
    assert all(os.path.getsize(f"x.{kind}") < 500_000 for kind in ("png", "svg", "pdf"))
    sh("pdftoppm -r 288 -png -singlefile x.pdf page")
    picture = Picture("latent-plot scatter x.h5")
    for image in map(Image.open, ("x.png", "page.png")):
        found = [picture.pixel(image, at) for at in [(0, 1), (12, 1), (0, 0), (6, 4)]]
        assert [hue(colour) for colour in found[:3]] == pytest.approx(
            list(map(hue, COLOURS)), abs=3
        )
        assert found[3] == "#ffffff"
        rim, middle = (sum(ImageColor.getrgb(picture.pixel(image, (12, y)))) for y in (2.5, 0.5))
        assert middle < 0.8 * rim


def test_the_bitmap_in_an_svg_is_that_of_the_png():
    x = make_images()
    (link,) = [
        value
        for key, value in Picture("latent-plot images -n 1 x.npy").find("image")[0].items()
        if key.endswith("href")
    ]
    Path("encoded").write_text(link.removeprefix("data:image/png;base64,"))
    sh("base64 -d encoded > tile.png")
    tile = Image.open("tile.png").convert("L").resize((4, 6), Image.Resampling.NEAREST)
    assert np.array_equal(tile, x[0])


@pytest.mark.parametrize(
    ("low", "high"), [(0, 1), (-3e-9, 4e-9), (1e9, 1e9 + 7), (-2e30, 5e31), (5, 5), (0, 90000)]
)
def test_ticks_are_round_true_and_apart(low, high):
    x = np.array([[low, low], [high, high]], float)
    picture = Picture(f"latent-plot scatter {save(x)}")
    assert_same_points(picture.dots(COLOURS[0]), x, 1e-3 * ((high - low) or 1))
    for axis in (0, 1):
        steps = np.diff(picture.ticks(axis)[1])
        assert steps == pytest.approx(steps[0]) and f"{steps[0]:.2e}"[:4] in "1.00 2.00 2.50 5.00"
    longest = max(len(text) for text in picture.texts)
    assert np.diff(picture.ticks(0)[0]).min() > 4 * longest


def test_text_stays_text():
    names = ["<b>&amp;]]>", "山鸢尾", "café \x1b[31m", "start " + "long " * 99 + "end"]
    table = pd.DataFrame({"a<b": [1, 2, 3, 5], "長さ": [3, 1, 2, 5], "label": names})
    table.to_csv("x.csv", index=False)
    picture = Picture("latent-plot scatter x.csv")
    assert {"a<b", "長さ", *names[:2], "café \\x1b[31m"} <= set(picture.texts)
    assert any(re.fullmatch("start long.*….*long end", text) for text in picture.texts)
    assert picture.page[2] < 500
    text = sh("latent-plot scatter x.csv --format pdf | pdftotext - -").decode()
    assert "a<b" in text and "café" in text


def test_bytes_that_are_no_text_do_not_spoil_the_file():
    sh("latent-import iris.csv -o x.h5")
    with h5py.File("x.h5", "r+") as file:
        file["rows/label"] = np.array([b"a\xff", b"b\xef\xbf\xbf", b"c\xed\xa0\x80\xe4"] * 50)
    assert {"a\ufffd"} < set(Picture("latent-plot scatter x.h5").texts)
    sh("latent-plot scatter x.h5 -o x.pdf")


def test_a_pdf_has_no_date_and_looks_like_the_png():
    sh("gmm-fit -k 2 faithful.csv -o model.h5")
    sh("for n in a.pdf b.pdf a.png; do latent-plot scatter -m model.h5 faithful.csv -o $n; done")
    assert b"Date" not in sh("pdfinfo a.pdf") and sh("cat a.pdf") == sh("cat b.pdf")
    sh("pdftoppm -r 288 -png -singlefile a.pdf page")
    png, page = (np.array(Image.open(n).convert("L").reduce(8)) for n in ("a.png", "page.png"))
    assert np.corrcoef(png.flat, page.flat)[0, 1] > 0.95


def test_density_has_the_histogram_and_the_marginal_of_the_mixture():
    fit = "gmm-fit -k 2 faithful.csv"
    picture = Picture(f"{fit} | latent-plot density --column waiting faithful.csv")
    steps = picture.values(corners(picture.find("polygon", fill="#dddddd")[0]))
    waiting = pd.read_csv("faithful.csv").waiting
    wanted = np.histogram(waiting, steps[::2, 0], density=True)[0]
    assert steps[1:-1:2, 1] == pytest.approx(wanted, abs=1e-4)
    assert steps[:, 0] % 1 == pytest.approx(0.5, abs=0.01)
    stage = Result(fit).stage
    x, y = picture.values(corners(picture.find("polyline", **{"stroke-dasharray": "2.5"})[0])).T
    parts = stats.norm.pdf(x[:, None], stage["means"][:, 1], stage["covariances"][:, 1, 1] ** 0.5)
    assert y == pytest.approx(parts @ stage["weights"][:], abs=1e-4)


def test_density_has_curves_only_in_the_columns_where_clusters_are_gaussian():
    random = np.random.default_rng(0)
    save(np.c_[random.lognormal(3, 1, 400), random.normal(7, 2, 400), np.arange(400) % 2])
    sh("gmm-fit -k 1 x.npy -o model.h5")
    assert "cluster 0" not in Picture("latent-plot density -m model.h5 --column V1 x.npy").texts
    picture = Picture("latent-plot density -m model.h5 --column V2 x.npy")
    x, y = picture.values(max(map(corners, picture.find("polyline")), key=len)).T
    assert y == pytest.approx(stats.norm.pdf(x, 7, 2), abs=0.02)


def test_density_says_how_many_outliers_it_leaves_out():
    x = np.r_[np.random.default_rng(0).random(995), [1e6] * 5]
    picture = Picture(f"latent-plot density {save(x)}")
    x, y = picture.values(corners(picture.find("polygon", fill="#dddddd")[0])).T
    assert x.max() < 1.1 and np.diff(x) @ y[1:] == pytest.approx(0.995, abs=1e-3)
    assert "not shown: 5 outliers" in picture.texts


@pytest.mark.parametrize("shape", [(6, 4), (4, 6, 3)])
def test_images_have_their_values_and_a_line_for_each_group(shape):
    x = make_images(shape)
    x = x if x.ndim == 4 else np.stack([x] * 3, axis=-1)
    for options, rows in [("--by none -n 7", range(7)), ("-n 2", [0, 3, 1, 4, 2, 5])]:
        command = f"latent-plot images {options} images.h5"
        assert np.array_equal(Picture(command).tiles(command, shape[:2]), x[rows])


def test_reconstructions_stand_below_their_originals_and_traversals_have_a_line_a_unit():
    x = make_images()
    sh("vae-train --latent 11 --epochs 3 images.h5 -o vae.h5")
    apply = "latent-apply --reconstruct -m vae.h5 images.h5"
    command = f"{apply} | latent-plot images -n 3 images.h5"
    tiles = Picture(command).tiles(command, (6, 4))[..., 0]
    assert np.array_equal(tiles[:3], x[:3])
    assert tiles[3:] == pytest.approx(Result(apply)("data")[:3].reshape(3, 6, 4), abs=1)
    assert sh(command) == sh("latent-plot images -n 3 -m vae.h5 images.h5")
    picture = Picture(
        "latent-sample -m vae.h5 --traverse --all-units --steps 13 | latent-plot images"
    )
    assert picture.texts[:11] == [f"z{j + 1}" for j in range(11)]
    assert len(picture.find("image")) == 11 * 13


def test_trace_has_a_line_for_each_file():
    sh("for n in 9 14; do vae-train --epochs $n --seed $n iris.csv -o $n.h5; done")
    picture = Picture("latent-plot trace --terms kl 9.h5 14.h5")
    for name, colour in zip(["9.h5", "14.h5"], COLOURS, strict=False):
        kl = Result(f"cat {name}")("model/0/trace/kl")
        line = picture.values(corners(picture.find("polyline", stroke=colour)[0]))
        assert line == pytest.approx(np.c_[1 : len(kl) + 1, kl], abs=2e-3)
        assert name in picture.texts
    both = Picture("gmm-fit -k 2 9.h5 | latent-plot trace").texts
    assert {"reconstruction loss", "KL", "epoch", "log-likelihood", "EM iteration"} < set(both)


def test_a_traced_total_correlation_is_dotted_where_it_is_biased():
    def lines(command):
        picture = Picture(f"latent-plot trace {command}")
        found = picture.find("polyline", stroke=COLOURS[0])
        return picture.texts, [(line.get("stroke-dasharray"), len(corners(line))) for line in found]

    sh("vae-train --epochs 6 --validation 0 iris.csv -o m.h5")
    edit_stage("m.h5", **{"trace/bias_bound": [0, 0.1, 0.1, 0.3, 2, 0], "trace/saturated": 0})
    texts, parts = lines("--terms total_correlation m.h5")
    assert parts == [(None, 3), ("0.8", 3), (None, 2)] and "biased" in texts
    texts, parts = lines("--terms kl m.h5")
    assert parts == [(None, 6)] and not any("biased" in t or "unreliable" in t for t in texts)
    edit_stage("m.h5", **{"trace/bias_bound": 0, "trace/saturated": 1})
    texts, parts = lines("--terms total_correlation m.h5")
    assert parts == [("0.8", 6)] and "saturated" in texts
    assert not {"bias bound", "within-group correlation"} & set(lines("m.h5")[0])
    with h5py.File("m.h5", "r+") as file:
        del file["model/0/trace/bias_bound"], file["model/0/trace/saturated"]
    assert "may be biased" in lines("m.h5")[0]


@pytest.mark.parametrize(("log_variance", "mark"), [(0, None), (-2, "biased"), (-9, "saturated")])
def test_terms_has_hollow_bars_for_what_the_rows_cannot_tell(log_variance, mark):
    mean = np.random.default_rng(0).normal(size=(300, 4))
    np.savez("p.npz", mu=mean, logvar=np.full_like(mean, log_variance))
    sh("latent-import --embedding p.npz:mu --logvar p.npz:logvar | elbo-decompose -o terms.h5")
    picture = Picture("latent-plot terms --terms kl,total_correlation terms.h5")
    assert [t.split(", ")[1] for t in picture.texts if ", " in t] == ([mark] if mark else [])
    assert len(picture.find("polygon", fill=COLOURS[0])) == (1 if mark else 2)


@pytest.mark.parametrize("criterion", ["bic", "aic"])
def test_criteria_rings_the_choice(criterion):
    sh("gmm-fit -k 1..4 --covariance tied faithful.csv -o model.h5")
    option = "" if criterion == "bic" else "--criterion aic"
    picture, stage = (
        Picture(f"latent-plot criteria {option} model.h5"),
        Result("cat model.h5").stage,
    )
    wanted = np.c_[stage["candidates/components"], stage["candidates"][criterion]]
    assert_same_points(picture.dots(COLOURS[0]), wanted, 0.1)
    ring = picture.values(corners(picture.find("polygon", **{"stroke-width": "0.9"})[0]))
    chosen = [stage.attrs["components"], stage.attrs[criterion]]
    assert ring.mean(axis=0) == pytest.approx(chosen, abs=0.1)


def test_criteria_leaves_far_off_models_out_of_its_scale_and_lists_the_rivals():
    stage = Result("gmm-fit -k 1..4 faithful.csv | tee model.h5").stage
    picture = Picture("latent-plot criteria model.h5")
    table = pd.DataFrame({name: values[:] for name, values in stage["candidates"].items()})
    best = table[table.degenerate == 0].nsmallest(10, "bic")
    assert best.bic.max() < picture.values(corners(picture.frame))[:, 1].max() < table.bic.max()
    above = (table.bic > picture.values(corners(picture.frame))[:, 1].max()).sum()
    assert any(text.endswith(f"; {above} off the top") for text in picture.texts)
    listed = [(a, number(b)) for a, b in pairwise(picture.texts) if re.fullmatch(r"\w+, \d", a)]
    assert [name for name, _ in listed] == [
        f"{row.covariance.decode()}, {row.components}" for row in best.itertuples()
    ]
    assert [gap for _, gap in listed] == pytest.approx(list(best.bic - best.bic.min()), abs=0.06)


def test_terms_has_a_bar_for_each_file():
    for name, epochs in [("short", 2), ("long", 30)]:
        sh(f"vae-train --epochs {epochs} iris.csv | elbo-decompose iris.csv -o {name}.h5")
    picture = Picture("latent-plot terms --terms elbo,kl short.h5 long.h5")
    for name, colour in zip(["short.h5", "long.h5"], COLOURS, strict=False):
        table = Result(f"cat {name}")
        terms = dict(zip(table("rows/name"), table("data")[:, 0], strict=True))
        bars = picture.find("polygon", fill=colour)[:2]
        ends = [picture.values(corners(bar), axes=[0])[1, 0] for bar in bars]
        assert ends == pytest.approx([terms["elbo"], terms["kl"]], abs=0.01)
    assert "total correlation" in Picture("latent-plot terms long.h5").texts


@pytest.mark.parametrize(
    ("entry", "results", "order"),
    [("cluster", [7, 7, 5, -1], ["7", "5", "noise"]), ("prediction", "bbac", ["a", "b", "c"])],
)
def test_confusion_matches_clusters_but_not_predictions(entry, results, order):
    counts = [11, 12, 13, 14]
    table = pd.DataFrame({"label": list("abbb"), entry: list(results)})
    table.loc[table.index.repeat(counts)].to_csv("x.csv", index=False)
    picture = Picture("latent-plot confusion x.csv")
    right, bottom = corners(picture.frame).max(axis=0)
    places = [(t.text, float(t.get("x")), float(t.get("y"))) for t in picture.labels]
    columns = {text: x for text, x, y in places if x < right and bottom < y < bottom + 15}
    assert list(columns) == order
    for count, label, result in zip(counts, "abbb", results, strict=True):
        x = columns[str(result).replace("-1", "noise")]
        assert picture.place(str(count)) == pytest.approx((x, picture.place(label)[1]), abs=0.5)


def test_an_input_that_lacks_what_a_kind_needs():
    sh("gmm-fit -k 2 --covariance full iris.csv -o model.h5")
    for command, *words in [
        ("scatter model.h5", "not its rows", "-m"),
        (f"scatter {save(np.arange(9.0))}", "one column", "density"),
        ("scatter --by colour iris.csv", '"colour"', "Species"),
        ("scatter -m iris.csv faithful.csv", "holds no model"),
        ("scatter -m model.h5 faithful.csv", "Sepal.Length"),
        (
            f"scatter {save([[1, np.nan], [np.nan, 2]], 'missing.npy')}",
            "every row has a missing value",
        ),
        ("density --column Species iris.csv", "holds text"),
        ("images iris.csv", "--image-shape"),
        ("images model.h5", "latent-sample"),
        ("trace iris.csv", "no trace"),
        ("trace --terms kl model.h5", "log_likelihood"),
        ("criteria model.h5", "-k 1..9"),
        ("criteria iris.csv", "gmm-fit"),
        ("terms model.h5", "elbo-decompose --format h5"),
        ("confusion model.h5", "Species", "--truth"),
    ]:
        refused(f"latent-plot {command}", *words)


def test_wrong_usage():
    for command, *words in [
        ("iris.csv", "name one of: scatter"),
        ("scatter iris.csv -o x.jpg", ".png, .svg or .pdf"),
        ("scatter iris.csv faithful.csv", "one INPUT"),
        ("scatter --columns a iris.csv", "two names"),
        ("scatter -n 3 iris.csv", "--rows cannot apply"),
        ("trace --by a iris.csv", "--by cannot apply"),
        ("images --reconstruct iris.csv", "--reconstruct cannot apply"),
        ("scatter iris.csv >> iris.csv", "also an input"),
    ]:
        refused(f"latent-plot {command}", *words, status=2)


def test_bash_completes_a_kind_and_then_files():
    script = ROOT / "share/completions/bash/latent-plot"
    complete = f". {script}; _latent_plot latent-plot sc x; echo ${{COMPREPLY[*]}}"
    assert sh(f"COMP_CWORD=1; {complete}") == b"scatter\n"
    assert sh(f"COMP_CWORD=2; {complete}") == b"\n"


def test_a_confusion_table_says_what_it_leaves_out():
    sh("sed '2,8s/\"setosa\"//' iris.csv | gmm-fit -k 3 -o fit.h5")
    sh("latent-plot confusion --truth Species fit.h5 -o table.svg")
    assert b"without 7 rows" in sh("cat table.svg")


def test_a_selection_is_drawn_or_refused():
    x = make_images()
    scores = Result("gmm-fit -k 2 --covariance diag images.h5 | tee model.h5")("rows/anomaly")
    apply = "latent-apply -m model.h5 --with-data images.h5"
    choose = "latent-select --where 'anomaly>0.8'"
    command = f"{apply} | {choose} | latent-plot images --by none"
    assert np.array_equal(Picture(command).tiles(command, (6, 4))[..., 0], x[scores > 0.8])
    assert "reconstruction" not in Picture(f"{apply} | latent-plot images images.h5").texts
    apply_again = "latent-apply -m model.h5 --reconstruct images.h5"
    assert "reconstruction" in Picture(f"{apply_again} | latent-plot images images.h5").texts
    sh(f"{choose} model.h5 -o some.h5")
    for kind in ("images", "scatter", "density"):
        refused(f"latent-plot {kind} images.h5 < some.h5", "selection", "--with-data")
        refused(f"latent-plot {kind} some.h5", "--with-data")


def test_axes_follow_the_rows_and_cut_a_wide_ellipse():
    x = blobs([[0, 0], [9, 0]])[0]
    sh(f"gmm-fit -k 2 --covariance diag {save(x)} -o model.h5")
    edit_stage("model.h5", means=[[0, 0], [9, 0]], covariances=[[1, 1], [1, 1e4]])
    picture = Picture("latent-plot scatter -m model.h5 x.npy")
    frame = picture.values(corners(picture.frame))
    assert np.ptp(frame[:, 1]) < 1.2 * np.ptp(x[:, 1])
    arcs = [picture.values(corners(m)) for m in picture.find("polyline", **{"stroke-width": "0.9"})]
    assert len(arcs) >= 2
    for arc in arcs:
        assert np.abs(arc[:, 0] - 9) == pytest.approx(stats.chi2(2).ppf(0.95) ** 0.5, abs=0.02)
    assert np.ptp(np.concatenate(arcs)[:, 1]) == pytest.approx(np.ptp(frame[:, 1]), abs=0.01)


@pytest.mark.parametrize("rows", [50, 600])
def test_one_mistyped_value_does_not_squeeze_a_histogram(rows):
    picture = Picture(f"latent-plot density {save(np.r_[np.linspace(18, 80, rows), 420])}")
    assert picture.ticks(0)[1].max() < 100 and "not shown: 1 outlier" in picture.texts


def test_columns_go_by_names_with_commas_or_by_numbers():
    x = np.random.default_rng(0).normal(size=(9, 3))
    table = pd.DataFrame(x, columns=["a", "b, €", "a,b"]).assign(Label="one")
    table.to_csv("t.csv", index=False)
    for columns, wanted in {
        "a,b, €": [0, 1],
        "a,b,a": [2, 0],
        "2,-1": [1, 2],
        "a,b,1": [2, 0],
    }.items():
        picture = Picture(f"latent-plot scatter --by Label --columns '{columns}' t.csv")
        assert_same_points(picture.dots(COLOURS[0]), x[:, wanted], 0.01)
    assert "b, €" in Picture("latent-plot density --column 2 t.csv").texts
    refused("latent-plot scatter --columns 1,4 t.csv", "from 1 to 3")
    refused("latent-plot scatter --columns 'b, €,c' t.csv", 'no column "c"')


def test_counts_in_the_data_get_a_continuous_scale():
    x = np.c_[np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 4]
    picture = Picture(f"latent-plot scatter --columns 1,2 --by V3 {save(x)}")
    assert_same_points(picture.dots("#fde725"), x[3::4, :2], 0.01)


@pytest.mark.parametrize(
    ("fit", "group"), [("vae-train", "."), ("vade-cluster -k 2 --epochs 1", "trace/pretraining")]
)
def test_trace_marks_the_epoch_that_was_kept(fit, group):
    x = np.random.default_rng(0).normal(size=(400, 8))
    kept = Result(f"{fit} {save(x)} | tee model.h5").stage[group].attrs["kept_epoch"]
    picture = Picture("latent-plot trace --terms validation_loss model.h5")
    mark = picture.find("polyline", **{"stroke-dasharray": "2.5"})[0]
    assert picture.values(corners(mark), axes=[0]) == pytest.approx(kept, abs=0.1)
    assert "kept epoch" in picture.texts
