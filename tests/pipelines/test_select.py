"""latent-select, against numpy."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from toolkit import Result, attempt, peak_megabytes, refused, save, sh

ROWS = np.arange(300)
LABELS = np.array(["cat", "sea lion", "007"])[ROWS % 3]
DAYS = np.array([f"2024-01-{row % 28 + 1:02}" for row in ROWS])
SCORES = np.where(ROWS % 50 == 0, np.nan, ROWS % 10 / 10).astype("f4")


@pytest.fixture(autouse=True)
def table():
    Path("labels").write_text("\n".join(LABELS))
    Path("days").write_text("\n".join(DAYS))
    sh(
        f"latent-import {save(np.c_[ROWS, -ROWS])} --labels labels --rows day=days -o x.h5"
        f" --rows score={save(SCORES, 's.npy')} --rows big={save(ROWS + 2**60, 'b.npy')}"
    )


def chosen(options):
    """The rows that are kept, after checking that --invert keeps all the others."""
    kept = Result(f"latent-select {options} x.h5")
    rows = kept("data")[:, 0]
    assert kept("rows/label") == list(LABELS[rows]) and (np.diff(rows) > 0).all()
    others = Result(f"latent-select {options} --invert x.h5")("data")[:, 0]
    assert sorted([*rows, *others]) == list(ROWS)
    return rows


def test_classes_conditions_and_ranges():
    for options, wanted in {
        "--classes <(echo cat)": LABELS == "cat",
        r"--classes <(printf '\xef\xbb\xbfclass\r\nsea lion\r\n\r\n007\r\n')": LABELS != "cat",
        "--where 'label = sea lion'": LABELS == "sea lion",
        "--where class!=007": LABELS != "007",
        "--where score=0.1": ROWS % 10 == 1,
        "--where 'score>0.7'": ROWS % 10 > 7,
        "--where 'score<=0.1'": (ROWS % 10 <= 1) & ~np.isnan(SCORES),
        "--where score=": np.isnan(SCORES),
        f"--where big=={2**60 + 5}": ROWS == 5,
        "--where 'day>=2024-01-27' --where 'V1<100'": (ROWS % 28 >= 26) & (ROWS < 100),
        "--range 2..4,7,299..": np.isin(ROWS, [1, 2, 3, 6, 298, 299]),
        "--range 1-9 --where label=cat": np.isin(ROWS, [0, 3, 6]),
    }.items():
        assert list(chosen(options)) == list(ROWS[wanted]), options


def test_random_choices():
    assert len(chosen("--fraction 0.2")) == 60
    assert len(chosen("--fraction 0.2 --where label=cat")) == 20
    assert list(chosen("--fraction 0.2")) != list(chosen("--fraction 0.2 --seed 1"))
    assert Counter(LABELS[chosen("--per-class 5")]) == dict.fromkeys(LABELS, 5)
    for seed in range(3):
        rows = chosen(f"--fraction 0.3 --group day --seed {seed}")
        assert list(rows) == list(ROWS[np.isin(DAYS, DAYS[rows])]) and abs(len(rows) - 90) <= 6
    assert b"fewer than 4 rows" in attempt("latent-select --range ..10 --per-class 4 x.h5").stderr


def test_everything_per_row_is_selected_and_the_model_is_kept():
    whole = Result("vae-train --epochs 9 iris.csv | gmm-fit -k 2 --probabilities | tee fit.h5")
    part = Result("latent-select --where Species=virginica fit.h5")
    for path in ("embedding", "embedding_logvar", "probabilities", "rows/cluster"):
        assert (part(path) == whole(path)[100:]).all()
    assert part.stage.attrs["checksum"] == whole.stage.attrs["checksum"]


def test_rows_are_found_across_blocks():
    rows = Result(f"latent-select --fraction 0.5 {save(np.arange(1e5)[:, None])}")("data")[:, 0]
    assert len(set(rows)) == 50_000 and (np.diff(rows) > 0).all() and abs(rows.mean() - 5e4) < 500


def test_mistakes():
    assert b'"dog"' in attempt(r"latent-select --classes <(printf 'cat\ndog\n') x.h5").stderr
    assert b'"Cat"' in attempt("latent-select --where label!=Cat x.h5").stderr
    refused("latent-select --where label=7 x.h5", "none is selected")
    refused("latent-select --where colour=red x.h5", '"colour"', "label, day")
    refused("latent-select --where 'score<low' x.h5", '"low"')
    refused("latent-select --range 1..301 x.h5", "only 300 rows")
    refused("latent-select --per-class 1 iris.csv", "no labels", "Species")
    for options in (
        "",
        "--where score",
        "--where 'label<>cat'",
        "--range 0..5",
        "--range 1:5",
        "--range 5..1",
        "--range ''",
        "--range 1 --seed 1",
        "--per-class 1 --group day",
    ):
        refused(f"latent-select x.h5 {options}", status=2)


@pytest.mark.parametrize(
    "date", ["10/24/2022", "1.3.24", "01-Mar-2024 10:30", "March 1, 2024", "03/2024", "2024-3-1"]
)
def test_dates_that_do_not_sort_by_their_bytes_are_not_ordered(date):
    Path("t.csv").write_text(f'x\tday\n1\t"{date}"\n5\t2024-01-01\n')
    refused(f"latent-select --where 'day>{date}' x.h5", date, "year first")
    refused("latent-select --where 'day<=2024-01-01' t.csv", date, "year first")
    assert Result(f"latent-select --where 'day={date}' t.csv")("data").tolist() == [[1]]


@pytest.mark.parametrize("name", ["Label", "CLASS", "Target", "Name"])
def test_a_column_is_found_as_the_table_spells_it(name):
    Path("t.csv").write_text(f"x,{name}\n1,a\n5,b\n")
    assert Result(f"latent-select --where {name}=b t.csv")("data").tolist() == [[5]]


@pytest.mark.parametrize("kind", ["u1", "f4"])
def test_total_and_nonzero_are_computed_from_each_row(kind):
    counts = np.random.default_rng(0).poisson(1, (40_000, 300)).astype(kind)  # several blocks
    if kind == "f4":
        counts[::3, ::4], counts[1::3, 0], counts[5] = np.nan, -2.5, np.nan
    total, nonzero = np.nansum(counts, axis=1), (np.nan_to_num(counts) != 0).sum(axis=1)
    sh(f"latent-import {save(counts)} --rows at={save(np.arange(40_000), 'at.npy')} -o c.h5")
    for options, wanted in {
        "--where 'total>=310' --where 'nonzero>195'": (total >= 310) & (nonzero > 195),
        "--where 'total<270'": total < 270,
        "--where nonzero=190": nonzero == 190,
    }.items():
        assert Result(f"latent-select {options} c.h5")("rows/at").tolist() == list(
            *wanted.nonzero()
        )


def test_a_column_or_entry_called_total_or_nonzero_wins():
    Path("t.csv").write_text("a,total,nonzero\n90,1,no\n0,7,yes\n")
    for condition in ["'total>5'", "nonzero=yes"]:
        assert Result(f"latent-select --where {condition} t.csv")("data").tolist() == [[0, 7]]


def test_totals_need_data():
    sh("latent-import --embedding x.npy -o codes.h5")
    refused("latent-select --where 'total>0' codes.h5", "no data", '"total"')


def test_totals_are_computed_a_block_at_a_time():
    counts = np.zeros((10_000, 20_000), "u1")
    counts[::1000, 7] = 1
    assert peak_megabytes(f"latent-select --memory 16M --where total=1 {save(counts)} -o c.h5") < 80
