"""FCS files as the standard describes them, and as instruments depart from it."""

from pathlib import Path

import numpy as np
import pytest
from toolkit import Result, refused, sh

EVENTS = np.random.default_rng(0).normal(size=(50, 3)).astype("<f4")
CHANNELS = ["FSC-A", "FL1-A", "FL2-A"]
SPILLOVER = np.array([[1, 0.25], [0.05, 1]])


def data_set(data=None, channels=CHANNELS, keywords=(), end_off_by=0, in_header=True, raw=b""):
    """A keyword whose value is None is left out. `raw` is added to the TEXT segment as it is."""
    data = EVENTS.tobytes() if data is None else data
    start = 2048
    end = start + len(data) - 1 + end_off_by
    text = {"$PAR": len(channels), "$TOT": len(EVENTS), "$MODE": "L", "$DATATYPE": "F"}
    text |= {"$BYTEORD": "1,2,3,4", "$BEGINDATA": start, "$ENDDATA": end}
    for n, channel in enumerate(channels, 1):
        text |= {f"$P{n}N": channel, f"$P{n}B": 32, f"$P{n}E": "0,0", f"$P{n}R": 1024}
    pairs = [pair for pair in (text | dict(keywords)).items() if pair[1] is not None]
    segment = b"/" + raw + "".join(f"{k}/{str(v).replace('/', '//')}/" for k, v in pairs).encode()
    places = [58, 57 + len(segment), start * in_header, end * in_header, 0, 0]
    header = "FCS3.1    " + "".join(f"{place:8}" for place in places)
    return (header.encode() + segment).ljust(start) + data


def fcs(name="x.fcs", **options):
    Path(name).write_bytes(data_set(**options))
    return name


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"end_off_by": 1},
        {"end_off_by": -1},
        {"in_header": False},
        {"keywords": {"$TOT": None, "$BEGINDATA": None, "$ENDDATA": None}},
        {"keywords": {"$BEGINDATA": 100}},
        {"keywords": {"$P2E": "4,1", "$P3G": 0}},
        {"raw": b"EMPTY//"},
        {"data": EVENTS.astype(">f4").tobytes(), "keywords": {"$BYTEORD": "4,3,2,1"}},
        {
            "data": EVENTS.astype("<f8").tobytes(),
            "keywords": {"$DATATYPE": "D", "$P1B": 64, "$P2B": 64, "$P3B": 64},
        },
    ],
)
def test_floating_point_events_are_read_exactly(options):
    result = Result(f"latent-import {fcs(**options)}")
    assert result("columns") == CHANNELS
    np.testing.assert_array_equal(result("data"), EVENTS)


@pytest.mark.parametrize("order", ["little", "big"])
def test_integers_of_any_width_are_masked_and_made_linear(order):
    widths, ranges = [1, 2, 3, 2, 4], [256, 1000, 2**18, 1024, 2**32]
    values = np.random.default_rng(0).integers(0, ranges, (30_000, 5))
    stored = values | [0, 0x8000, 0xF00000, 0, 0]  # with flags above the range
    data = np.hstack(
        [
            stored[:, [j]].astype("<u8").view("u1")[:, :width][:, :: 1 if order == "little" else -1]
            for j, width in enumerate(widths)
        ]
    )
    keywords = {"$DATATYPE": "I", "$BYTEORD": "1,2" if order == "little" else "2,1"}
    keywords |= {"$TOT": len(values), "$P3G": 8, "$P4E": "4,0", "$P4G": 2, "$TIMESTEP": 0.5}
    for n, (width, top) in enumerate(zip(widths, ranges, strict=True), 1):
        keywords |= {f"$P{n}B": 8 * width, f"$P{n}R": top}
    fcs(data=data.tobytes(), channels=[*"abcd", "TIME"], keywords=keywords)
    result = Result("latent-import x.fcs")
    expected = np.c_[values[:, :2], values[:, 2] / 8, 10 ** (4 * values[:, 3] / 1024)]
    np.testing.assert_allclose(result("data"), expected, rtol=1e-14)
    np.testing.assert_array_equal(result("rows/TIME"), values[:, 4] / 2)


def test_markers_name_the_columns():
    fcs(keywords={"$P1S": " ", "$p2s": "NK1/1"}, raw=b"$P3S/TCR\xdf/")
    assert Result("latent-import x.fcs")("columns") == ["FSC-A", "NK1/1", "TCRß"]
    fcs(keywords={"$P2S": "CD3", "$P3S": "CD3"})
    assert Result("latent-import x.fcs")("columns") == ["FSC-A", "CD3 (FL1-A)", "CD3 (FL2-A)"]
    more, start = b"/$P2S/CD4/", len(data_set())
    keywords = {"$BEGINSTEXT": start, "$ENDSTEXT": start + len(more) - 1}
    Path("x.fcs").write_bytes(data_set(keywords=keywords) + more)
    assert Result("latent-import x.fcs")("columns") == ["FSC-A", "CD4", "FL2-A"]


def test_time_is_set_aside_unless_it_is_asked_for():
    fcs(channels=["Time", "Event_length", "Nd142Di"], keywords={"$P1S": "Time (51.2 sec.)"})
    result = Result("gmm-fit -k 1 x.fcs")
    assert result.stage["means"].shape == (1, 1)
    np.testing.assert_array_equal(result("rows/Time"), EVENTS[:, 0])
    assert Result("latent-import x.fcs --columns Time,3")("columns") == ["Time", "Nd142Di"]


@pytest.mark.parametrize(("keyword", "names"), [("$SPILLOVER", "FL2-A,FL1-A"), ("SPILL", "3,2")])
def test_compensation_undoes_the_spillover(keyword, names):
    observed = EVENTS.copy()
    observed[:, [2, 1]] = EVENTS[:, [2, 1]] @ SPILLOVER
    matrix = ",".join(map(str, SPILLOVER.flat))
    fcs(data=observed.tobytes(), keywords={keyword: f"2,{names},{matrix}", "$P2S": "CD3"})
    np.testing.assert_allclose(
        Result("latent-import x.fcs --compensate")("data"), EVENTS, atol=1e-6
    )
    plain = Result("latent-import x.fcs")
    assert "--compensate" in plain.log and (plain("data") == observed).all()


def test_compensation_needs_a_matrix():
    for matrix, words in [
        (None, "no spillover matrix"),
        ("2,FL1-A,FL2-A,1,0,0", "no spillover matrix"),
        ("2,FL1-A,FL2-A,1,1,1,1", "singular"),
        ("2,FL1-A,FL9-A,1,0,0,1", '"FL9-A", which it lacks'),
    ]:
        refused(f"latent-import {fcs(keywords={'$SPILLOVER': matrix})} --compensate", words)
    refused("latent-import iris.csv --compensate", "not an FCS file", status=2)


def test_stacked_files_are_samples():
    Path("day2").mkdir()
    fcs("a.fcs")
    fcs("day2/a.fcs")
    fcs("b.fcs", data=EVENTS[:, ::-1].tobytes(), channels=CHANNELS[::-1])
    sh("latent-import a.fcs -o a.h5")
    for options in ["", "--like a.h5"]:
        result = Result(f"latent-import a.fcs b.fcs {options}")
        assert result("rows/sample") == ["a"] * 50 + ["b"] * 50
        np.testing.assert_array_equal(result("data"), np.r_[EVENTS, EVENTS])
    assert Result("latent-import a.fcs day2/a.fcs")("rows/sample")[49:51] == ["a.fcs", "day2/a.fcs"]
    assert "rows/sample" not in Result("latent-import a.fcs")


def test_a_later_data_set_is_named_by_its_number():
    first = data_set(keywords={"$NEXTDATA": len(data_set())})
    Path("x.lmd").write_bytes(first + data_set((2 * EVENTS).tobytes()))
    assert "x.lmd:2" in Result("latent-import x.lmd").log
    np.testing.assert_array_equal(Result("latent-import x.lmd:2")("data"), 2 * EVENTS)
    refused("latent-import x.lmd:3", "only 2 data sets")


def test_into_names_the_way_out():
    sh(f"gmm-fit -k 1 {fcs()} -o fit.h5")
    refused("latent-export fit.h5 --into x.fcs -o y.csv", "an FCS file", "latent-export")
    sh("latent-export x.fcs -o x.csv; latent-export fit.h5 --into x.csv -o y.csv")
    assert "cluster" in Path("y.csv").read_text().splitlines()[0]


def test_damage_and_limits():
    for keywords, words in [
        ({"$TOT": 0}, "no events"),
        ({"$TOT": 40}, "600 bytes, for 40 events"),
        ({"$TOT": 10**12}, "600 bytes"),
        ({"$TOT": 10**30}, "$TOT"),
        ({"$PAR": 10**9}, "1 to 10000"),
        ({"$PAR": 4}, "lacks $P4B"),
        ({"$MODE": "C"}, "histograms"),
        ({"$DATATYPE": "A"}, "$DATATYPE"),
        ({"$DATATYPE": "I", "$P1B": 10}, "10 bits"),
        ({"$BYTEORD": "3,4,1,2"}, "byte order"),
    ]:
        refused(f"latent-import {fcs(keywords=keywords)}", "x.fcs", words)
    whole = data_set()
    for contents, words in [
        (whole[:-1], "truncated"),
        (whole[:99], "truncated"),
        (whole + whole, "another FCS file follows"),
        (whole[:18] + b"99999999" + whole[26:], "over 16M"),
    ]:
        Path("x.fcs").write_bytes(contents)
        refused("latent-import x.fcs", words)
