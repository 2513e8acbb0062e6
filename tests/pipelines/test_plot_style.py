"""The options that every picture takes, and the picture of a profile."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pictures import COLOURS, Picture, assert_same_points, corners
from PIL import Image, ImageColor
from scipy import stats
from toolkit import Result, refused, save, sh

FIT = "gmm-fit -k 2..3 --covariance full faithful.csv -o fit.h5"
VAE = "vae-train --epochs 3 iris.csv | tee vae.h5 | elbo-decompose iris.csv -o terms.h5"


def write_profile(counts=False, top=None):
    """Cluster k stands out in the columns 3k to 3k + 2, of which one has an awkward name."""
    names = ["NA", "'=1+1", "Total", *(f"c{j}" for j in range(3, 9))]
    rows = []
    for k in range(3):
        for j in np.roll(range(9), -3 * k)[:top]:
            own = j // 3 == k
            row = {"cluster": k, "column": names[j], "inside": 4 if own else 1}
            row |= {"auc": 0.9 if own else 0.3, "effect_size": None}
            rows.append(row | ({"nonzero_inside": 1 if own else 0.25} if counts else {}))
    pd.DataFrame(rows).to_csv("profile.tsv", sep="\t", index=False)


@pytest.mark.parametrize(
    ("prepare", "command"),
    [
        (FIT, "scatter -m fit.h5 faithful.csv --legend 1=new"),
        (FIT, "density -m fit.h5 faithful.csv --legend 1=new"),
        (FIT, "criteria fit.h5 --legend new"),
        (VAE, "trace --terms kl,reconstruction vae.h5 --legend new"),
        (VAE, "terms --terms kl terms.h5 --legend new"),
        ("gmm-fit -k 2 iris.csv -o f.h5", "confusion --truth Species f.h5 --legend old,new"),
        ("latent-import x.npy --labels y.npy -o x.h5", "images x.h5 --legend old,new"),
        ("true", "profile profile.tsv --legend a,new,c"),
    ],
)
def test_every_kind_takes_a_title_a_size_and_names(prepare, command):
    save(np.random.default_rng(0).random((8, 5, 5)))
    save(np.arange(8) % 2, "y.npy")
    write_profile()
    sh(prepare)
    picture = Picture(f"latent-plot {command} --title 'A <b> & c' --size 7x4in")
    assert {"A <b> & c", "new"} < set(picture.texts)
    assert (picture.root.get("width"), picture.root.get("height")) == ("504pt", "288pt")
    assert picture.page[2:] == pytest.approx([504, 288])  # so the type has kept its size
    sh(f"latent-plot {command} --size 801x600 -o x.png")
    ink = np.argwhere(np.array(Image.open("x.png").convert("L")) < 250)
    assert Image.open("x.png").size == (801, 600)
    assert ink.min() > 0 and (ink.max(axis=0) < [599, 800]).all()
    assert (np.ptp(ink, axis=0) / [600, 801]).max() > 0.85


def test_limits_are_the_ends_of_the_axes_and_cut_off_the_rest():
    x = np.random.default_rng(0).normal(size=(200, 2))
    picture = Picture(f"latent-plot scatter --xlim -1,0.5 --ylim 0,auto {save(x)}")
    inside = x[(x[:, 0] > -1) & (x[:, 0] < 0.5) & (x[:, 1] > 0)]
    assert_same_points(picture.dots(COLOURS[0]), inside, 0.001)
    assert picture.values(corners(picture.frame))[2:].flat == pytest.approx(
        [0.5, 0, -1, 0], abs=1e-3
    )


@pytest.mark.parametrize(
    ("scale", "forward"), [("log", np.log), ("arcsinh --cofactor 2", lambda x: np.arcsinh(x / 2))]
)
def test_points_and_ticks_follow_the_scale(scale, forward):
    x = np.c_[[-300, 0, *np.geomspace(0.01, 5000, 20)], np.arange(22)]
    picture = Picture(f"latent-plot scatter --xscale {scale} {save(x)}")
    at, values = picture.ticks(0)
    assert {10, 100, 1000} < set(values)
    line = np.polyfit(forward(values), at, 1)
    found = np.sort([float(dot.get("cx")) for dot in picture.find("circle")])
    shown = x[2 if scale == "log" else 0 :, 0]
    assert found == pytest.approx(np.polyval(line, forward(shown)), abs=0.05)


def test_a_density_on_a_log_axis_is_that_of_the_logarithm():
    x = np.random.default_rng(0).normal(10, 2, 5000)
    stage = Result(f"gmm-fit -k 1 --covariance full {save(x)} | tee fit.h5").stage
    picture = Picture("latent-plot density -m fit.h5 --xscale log --xlim 1,100 x.npy")
    at, values = picture.ticks(0)

    def read(mark):
        logarithms = np.polyval(np.polyfit(at, np.log(values), 1), corners(mark)[:, 0])
        return logarithms, picture.values(corners(mark), axes=[1])[:, 0]

    edges, heights = read(picture.find("polygon", fill="#dddddd")[0])
    assert np.diff(edges) @ heights[1:] == pytest.approx(1, abs=0.01)
    logarithms, curve = read(picture.find("polyline", stroke=COLOURS[0])[0])
    normal = stats.norm(stage["means"][0, 0], stage["covariances"][0, 0, 0] ** 0.5)
    assert curve == pytest.approx(normal.pdf(np.exp(logarithms)) * np.exp(logarithms), abs=0.01)


def test_lines_and_bars_stay_within_the_limits():
    sh(f"{FIT}; {VAE}")
    for command in (
        "trace --terms kl vae.h5 --xlim 1.5,2.5 --yscale log",
        "criteria fit.h5 --xlim 2.5,3 --ylim 2000,2500",
        "terms --terms elbo,kl terms.h5 --xlim -0.01,0.01",
    ):
        picture = Picture(f"latent-plot {command}")
        before = picture.marks[: picture.marks.index(picture.frame)]
        lines = [m for m in before if m.tag != "text" and COLOURS[0] in m.attrib.values()]
        across = np.concatenate([corners(m)[:, 0] for m in lines])
        assert 0 <= across.min() < across.max() <= corners(picture.frame)[:, 0].max()


def test_wrong_options_are_refused_with_the_reason():
    for command, *words in [
        ("images --xlim 0,1", "no axis of numbers"),
        ("profile --yscale log", "no axis of numbers"),
        ("terms --ylim 0,1", "has names"),
        ("terms --xscale log", "start at 0"),
        ("density --cofactor 3", "arcsinh"),
        ("density --xlim 3,1", "lower and then"),
        ("density --xlim 3", "lower and then"),
        ("density --xlim a,b", '"a"'),
        ("density --xlim 0,1 --xscale log", "positive"),
        ("density --size big", "6x4in"),
        ("density --size 90x90in", "to 24in"),
        ("scatter --legend a,b", "3 names", "setosa"),
        ("scatter --by none --legend a", "no legend"),
    ]:
        refused(f"latent-plot {command} iris.csv", *words, status=2)
    for kind in ("scatter", "density"):
        refused(f"latent-plot {kind} --xlim 100,200 iris.csv", "lies on the ax")


@pytest.mark.parametrize("top", [None, 2])
def test_a_profile_is_a_heat_map_with_each_clusters_columns_on_the_diagonal(top):
    write_profile(top=top)
    picture = Picture("cat profile.tsv | latent-plot profile -n 2")
    names = ["NA", "=1+1", "c3", "c4", "c6", "c7"]
    note = ["grey: not in the table"] if top else []
    assert picture.texts[: 9 + len(note)] == [*note, *names, "0", "1", "2"]
    cells = picture.marks[1 + 2 * len(note) : picture.marks.index(picture.frame)]
    assert len(cells) == (6 if top else 18)
    for cell in cells:
        x, y = corners(cell).mean(axis=0)
        row = np.argmin([abs(picture.place(name)[1] - 3 - y) for name in names])
        cluster = np.argmin([abs(picture.place(name)[0] - x) for name in "012"])
        red, _, blue = ImageColor.getrgb(cell.get("fill"))
        assert (red > blue) == (row // 2 == cluster)


def test_a_profile_of_counts_has_dots_whose_areas_are_the_shares():
    write_profile(counts=True)
    picture = Picture("latent-plot profile profile.tsv")
    own, others = (picture.find("circle", fill=colour) for colour in ("#08306b", "#c6dbef"))
    assert (len(own), len(others)) == (9, 18)
    assert float(own[0].get("r")) == pytest.approx(2 * float(others[0].get("r")), abs=0.02)


def test_a_profile_is_drawn_from_csv_too():
    Path("t.csv").write_text('x,kind\n1,"a, b"\n5,"a, b"\n2,"c ""d"""\n9,"c ""d"""\n')
    sh("latent-profile --by kind t.csv -o p.csv; latent-profile --by kind t.csv -o p.tsv")
    texts = Picture("latent-plot profile p.csv").texts
    assert texts == Picture("latent-plot profile p.tsv").texts and {"a, b", 'c "d"'} < set(texts)
    sh("(cat p.csv; echo ,,,,,) > padded.csv")  # as spreadsheets leave them
    assert Picture("latent-plot profile padded.csv").texts == texts


def test_what_is_no_profile_is_refused():
    Path("bad.tsv").write_text("cluster\tcolumn\tinside\tauc\n0\ta\t1\tmuch\n")
    Path("one.tsv").write_text("cluster\tcolumn\tinside\tauc\n0\ta\t1\t\n")
    sh(FIT)
    refused("latent-plot profile bad.tsv", "line 2", '"much"')
    refused("latent-plot profile one.tsv", "two clusters")
    for name in ("iris.csv", "fit.h5"):
        refused(f"latent-plot profile {name}", "latent-profile")
