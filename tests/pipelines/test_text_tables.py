"""Text tables as spreadsheets and people write them: read right, or refused with the cause."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from toolkit import Result, attempt, refused, report, save, sh


def table(text, name="t.csv"):
    Path(name).write_text(text)
    return name


def orders(rows=9, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "shop": [f"shop {i}" for i in range(rows)],
            "takings": random.uniform(100, 900, rows).round(2),
            "items": random.integers(1, 60, rows),
            "margin": random.random(rows).round(3),
        }
    )


def summary(frame, how, name):
    return pd.DataFrame([{"shop": name, **frame.iloc[:, 1:].agg(how).round(3)}])


def write(*frames):
    pd.concat(frames).to_csv("t.csv", index=False, float_format="%.10g")


@pytest.mark.parametrize(
    "header", ["compound,0.5,5,50", "probe,0,15,60", "site,310,77,1204", ",0.5,5,50", "5,7,20,50"]
)
def test_a_header_of_numbers_is_never_taken_for_a_row(header):
    values = np.random.default_rng(1).random((6, 4)).round(2)
    names = values[:, 0] if header[0] == "5" else [f"c{i}" for i in range(6)]
    lines = [",".join(map(str, [name, *row[1:]])) for name, row in zip(names, values, strict=True)]
    table("\n".join([header, *lines]))
    refused("latent-import t.csv", "line 1", "--header")
    assert_array_equal(Result("latent-import --header yes t.csv")("data")[:, -3:], values[:, 1:])
    assert len(Result("latent-import --header no t.csv")("data")) == 7


@pytest.mark.parametrize("header", ["1998,1997,1996,1995", "1,2,3,4", "400.5,401,401.5,402"])
def test_evenly_spaced_numbers_are_a_header(header):
    result = Result("latent-import " + table(f"town,{header}\na,9,4,7,1\nb,3,8,2,2\nc,5,5,9,0\n"))
    assert result("columns") == header.split(",") and len(result("data")) == 3


def test_a_header_within_the_range_of_the_rows_is_told_by_its_name():
    organs = "liver,12,3,40,0.5\nheart,0,7,31,9\nlung,9,9,2,2\nskin,1,30,8,70\n"
    for header in ("tissue,0,6,24,48\n", "tissue,0.1,1,10,100\n"):
        refused("latent-import " + table(header + organs), "--header")
    assert (
        Result("latent-import " + table("tissue,1990,2000,2015,all\n" + organs))("columns")[3]
        == "all"
    )
    rows = "g1,12,3,40\ng2,0,7,31\ng3,9,9,2\ng4,1,30,8\n"
    refused("latent-import " + table("probe,0,6,24\n" + rows), "--header")
    assert len(Result("latent-import " + table("g0,0,6,24\n" + rows))("data")) == 5


def test_ordinary_tables_have_neither_a_header_of_numbers_nor_totals():
    random = np.random.default_rng(0)
    draws = [
        lambda size: random.normal(size=size).round(2),
        lambda size: random.lognormal(np.arange(size[1]), size=size).round(1),
        lambda size: random.integers(1, 6, size),
        lambda size: random.poisson(0.2, size),
        lambda size: np.outer(np.arange(size[0]), 10.0 ** np.arange(size[1])),
    ]
    for draw in draws:
        for size in [(30, 1), (30, 2), (200, 3), (40, 6), (3000, 2), (25, 40)]:
            np.savetxt("t.csv", draw(size), delimiter=",", fmt="%.10g")
            assert report("latent-info t.csv")["rows"] == size[0]


@pytest.mark.parametrize("how", ["sum", "mean"])
@pytest.mark.parametrize("name", ["Gesamt", "", "shop 99"])
def test_a_total_is_known_by_its_arithmetic(how, name):
    rows = orders()
    total = summary(rows, how, name)
    for frames, line, skip in [([rows, total], 11, "-1"), ([total, rows], 2, "2..2")]:
        write(*frames)
        refused("latent-import t.csv", f"line {line} (", f"--skip {skip},")
        assert_array_equal(Result(f"latent-import --skip {skip} t.csv")("data"), rows.iloc[:, 1:])
        assert len(Result("latent-import --keep-totals t.csv")("data")) == 10


@pytest.mark.parametrize("how", ["sum", "mean"])
def test_subtotals_are_all_named(how):
    rows = orders()
    east, west = rows[:4], rows[4:]
    write(
        east,
        summary(east, how, "East"),
        west,
        summary(west, how, "West"),
        summary(rows, how, "All"),
    )
    refused("latent-import t.csv", "East", "West", "All", "--skip 6..6,-2")


def test_a_total_of_rounded_values_or_of_some_columns_is_found():
    rows = orders(40)
    write(rows.round(1), summary(rows, "sum", "x").round(1))
    refused("latent-import t.csv", "line 42")
    write(rows, summary(rows, "sum", "x").assign(margin=np.nan))
    refused("latent-import t.csv", "line 42")
    write(rows, summary(rows, "sum", "x").assign(margin=7.77))
    assert "totals of most features" in Result("latent-import t.csv").log


def test_a_total_is_found_among_other_summaries_or_in_the_middle():
    rows = orders(20)
    total, mean, most, spread = (summary(rows, how, how) for how in ("sum", "mean", "max", "std"))
    for frames, name in [
        ([rows, mean, spread], "mean"),
        ([rows, most, total], "sum"),
        ([rows[:9], total, rows[9:]], "sum"),
        ([rows, total.round(0)], "sum"),
    ]:
        write(*frames)
        refused("latent-import t.csv", f'("{name}")')


def test_following_the_advice_leads_to_the_table():
    text = orders().to_csv(index=False) + summary(orders(), "sum", "x").to_csv(
        index=False, header=False
    )
    table(text + "Note:,,,\n,figures are provisional,,\n")
    skip = ""
    for _ in range(2):
        skip = re.search(r"--skip \S*\d", attempt(f"latent-import {skip} t.csv").stderr.decode())[0]
    assert_array_equal(Result(f"latent-import {skip} t.csv")("data"), orders().iloc[:, 1:])


def test_a_column_of_totals_is_no_row_of_a_transposed_table():
    rows = orders()
    pd.concat([rows, summary(rows, "sum", "all")]).T.to_csv("t.csv", header=False)
    refused("latent-import --transpose t.csv", 'a column ("all")')


def test_one_matching_column_is_no_total():
    rows = orders()
    write(rows, summary(rows, "median", "Total Sports").assign(takings=rows.takings.sum()))
    result = Result("latent-import t.csv")
    assert len(result("data")) == 10 and "total" not in result.log


@pytest.mark.parametrize(
    ("lines", "skip", "cause"),
    [
        (["{head}", "{rows}", "Figures are provisional,,,"], "-1", "footnote"),
        (["{head}", "{rows}", "", "Figures are provisional", ""], "-1", "line 12 has 1 cell"),
        ([",Sales,Sales,Ratio", "{head}", "{rows}"], "1", "second header"),
        (["{head}", ",EUR,pieces,share", "{rows}"], "2..2", "units"),
        (['"Q3, draft', "{head}", "{rows}", "7,7", '"end'], "1,-2", "quotation mark"),
    ],
)
def test_lines_that_are_no_rows_are_named_and_can_be_skipped(lines, skip, cause):
    head, rows = orders().to_csv(index=False).strip().split("\n", 1)
    for end in ("\n", "\r\n"):
        Path("t.csv").write_bytes(
            "\n".join(lines).format(head=head, rows=rows).replace("\n", end).encode()
        )
        refused("latent-import t.csv", cause)
        result = Result(f"latent-import --skip {skip} t.csv")
        assert result("columns") == ["takings", "items", "margin"]
        assert_array_equal(result("data"), orders().iloc[:, 1:])
    refused("latent-import --skip 1,2 t.csv", "-N", status=2)


def test_a_comment_that_may_be_a_row_draws_a_warning():
    assert "1 comment" in Result("latent-import " + table("k,x\na,1\n# 12,5\nb,7\n")).log


def test_a_last_row_that_has_only_its_id_is_no_footnote():
    data = Result("latent-import " + table(orders().to_csv(index=False) + "shop 10,,,\n"))("data")
    assert len(data) == 10 and np.isnan(data[9]).all()


def test_a_ragged_row_is_an_error_even_if_it_starts_with_a_hash():
    for first, ragged in [("#a1", "#b2,5"), ("a1", "#22,5"), ("#11", "#22,5,6,7"), ("a1", "#b2,5")]:
        table(f"key,x,y\n{first},1.5,2\n{ragged}\nc3,4,9\nd4,2,2\n")
        refused("latent-import t.csv", "line 3", "where the others have 3")


@pytest.mark.parametrize(
    "codes",
    [
        ["90210", "01002", "73301"],
        ["+33612345678", "+4915112345678", "+12025550143"],
        ["9007199254740993", "12", "9223372036854775806"],
        ["-9007199254740993", "12", "-5"],
        ["3E4", "1E12", "2E7"],
    ],
)
def test_codes_are_text_and_come_back_as_typed(codes):
    table("ref,x\n" + "".join(f"{code},{i * i}.5\n" for i, code in enumerate(codes)))
    assert Result("latent-import t.csv")("columns") == ["x"]
    lines = sh("latent-export --columns ref t.csv").decode().split()[1:]
    assert [line.strip('"') for line in lines] == codes
    assert Result("latent-import --columns ref t.csv")("data")[0, 0] == float(codes[0])


def test_annotations_are_numbers_only_if_they_survive_as_such():
    table("lot_id,part,label,w,x\n1.0,3.10,1.0,0.25,4\nNA,4.20,2.0,1e-05,1\n2e3,5.30,,3,7\n")
    result = Result("latent-import --annotate part,w t.csv")
    assert result("rows/lot_id") == ["1.0", "NA", "2e3"]
    assert result("rows/part") == ["3.10", "4.20", "5.30"]
    assert_array_equal(result("rows/label"), [1, 2, np.nan])
    assert_array_equal(result("rows/w"), [0.25, 1e-5, 3])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('a,b\n"7,250",0.5\n31,2.25\n', [7250, 31]),
        ("a;b\n7.250;0,5\n31;2,25\n", [7250, 31]),
        ("a;b\n7'250.5;5\n1’031’000;2\n", [7250.5, 1031000]),
        ('a,b\n"12,34,567",5\n"7,250",2\n', [1234567, 7250]),
    ],
)
def test_thousands_are_read_where_the_file_settles_them(text, values):
    assert Result("latent-import " + table(text))("data")[:, 0].tolist() == values


def test_dotted_codes_do_not_settle_the_decimal_mark():
    refused("latent-import " + table("id;w\n1.1;2,125\n1.2;3,250\n2.1;1,500\n"), "--decimal")


@pytest.mark.parametrize("text", ["w;x\n1.200;0,5\n800;3\n", 'w,x\n"1,200",0.5\n800,3\n'])
def test_numbers_that_stay_text_keep_the_decimal_mark_of_their_file(text):
    assert Result("gmm-fit -k 1 --weights w " + table(text)).stage["means"][0, 0] == pytest.approx(
        1.5
    )
    kept = Result("latent-import --annotate w t.csv | latent-select --where 'w>1000'")
    assert kept("data").tolist() == [[0.5]]


def test_a_placeholder_does_not_turn_a_column_into_text():
    table("a,b\n--,1\n--,7\n2.5,3\n--,9\n")
    refused("latent-import t.csv", 'column "a"', "--missing")
    assert_array_equal(Result("latent-import --missing=-- t.csv")("data")[1:3, 0], [np.nan, 2.5])


def test_an_empty_column_is_set_aside_unless_a_model_or_another_input_needs_it():
    table("a,remarks,b\n1,,5\n7,,2\n3,,9\n")
    assert Result("latent-import t.csv")("columns") == ["a", "b"]
    assert list(Result("gmm-fit -k 1 t.csv").stage["columns"]) == [b"a", b"b"]
    table("a,remarks,b\n2,4,1\n6,1,1\n3,8,7\n9,3,4\n", "full.csv")
    assert Result("latent-import t.csv full.csv")("columns") == ["a", "remarks", "b"]
    sh("gmm-fit -k 1 --covariance diag full.csv -o model.h5")
    for source in ("t.csv", "<(latent-import t.csv)"):
        filled = Result(f"latent-apply -m model.h5 --impute {source}")("data")
        assert filled[:, 1] == pytest.approx([4, 4, 4])


@pytest.mark.parametrize("word", ["NA", "None", "?", "null", "#N/A", "nan", "unknown"])
def test_one_rule_says_what_is_missing(word):
    kinds = ["a", "a", word, "b", "b", word, "a", "b"]
    x = [0.1, 0.4, 0.2, 9.3, 9.1, 9.7, word, 9.2]
    table("x,label\n" + "".join(f"{v},{kind}\n" for v, kind in zip(x, kinds, strict=True)))
    read = "latent-import --missing unknown"
    expected = [kind if kind != word else "" for kind in kinds]
    result = Result(f"{read} t.csv | tee t.h5")
    assert result("rows/label") == expected and np.isnan(result("data")[6, 0])
    assert Result(f"{read} --one-hot label t.csv")("columns") == ["x", "label=a", "label=b"]
    assert list(Result("gmm-fit -k 2 --known label t.h5").stage["classes"]) == [b"a", b"b"]
    assert report("gmm-fit -k 2 t.h5 | latent-score")["rows"] == 6
    assert len(Result("latent-select --where label= t.h5")("data")) == 2
    listed = Result(f"{read} {save(np.arange(8.0))} --labels {save(kinds, 'y.npy')}")
    assert listed("rows/label") == expected


def test_a_missing_number_stays_missing_when_it_is_stacked_with_text():
    table("x,label\n1,7\n5,\n", "a.csv")
    table("x,label\n2,cat\n", "b.csv")
    assert Result("latent-import a.csv b.csv")("rows/label") == ["7", "", "cat"]


def test_the_user_can_change_the_rule():
    table("x,country\n1,NA\nNA,ZA\n-99.0,NA\n5,ZA\n3,NA\n8,ZA\n")
    assert "--not-missing" in Result("latent-import t.csv").log
    result = Result("latent-import --not-missing NA --missing -99 t.csv | tee t.h5")
    assert result("rows/country")[0] == "NA" and np.isnan(result("data")[1:3]).all()
    assert list(Result("gmm-fit -k 2 --known country t.h5").stage["classes"]) == [b"NA", b"ZA"]
    marked = Result(f"latent-import --missing -99 {save(np.int16([[1, -99], [3, 4]]))}")
    assert_array_equal(marked("data"), [[1, np.nan], [3, 4]])


def test_an_encoding_that_holds_letters_back_loses_none():
    Path("t.csv").write_bytes(b"x,label\n1,pho\n5,com")
    assert Result("latent-import --encoding CP1258 t.csv")("rows/label") == ["pho", "com"]


def test_text_with_zero_bytes_is_refused_with_the_option():
    Path("t.csv").write_bytes("a,b\n1,2\n".encode("utf-16-le"))
    refused("latent-import t.csv", "--encoding", "UTF-16")


@pytest.mark.parametrize(
    ("cells", "condition", "kept"),
    [
        (["$8.00", "$120.00", "$1,030.50"], "paid>$30", [1, 2]),
        (["$8.00", "$120.00", "($5.00)"], "paid<=8", [0, 2]),
        (["8,50 €", "120,00 €", "1.030,00 €"], "paid>=120€", [1, 2]),
        (["R$8.50", "R$120.00", "R$31.00"], "paid>R$30", [1, 2]),
        (["8 kg", "120 kg", "31 kg"], "paid>30 kg", [1, 2]),
        (["9%", "100%", "30%"], "paid<30%", [0]),
        (["9.50", "100.00", "30.00"], "paid=9.5", [0]),
        (["1.1", "1.10", "1.2"], "paid=1.1", [0]),
        (["007", "010", "003"], "paid>=7", [0, 1]),
    ],
)
def test_amounts_are_compared_as_numbers(cells, condition, kept):
    table("paid;x\n" + "".join(f"{cell};{i}\n" for i, cell in enumerate(cells)))
    command = (
        f"latent-import --columns x --annotate paid t.csv | latent-select --where '{condition}'"
    )
    assert Result(command)("data")[:, 0].tolist() == kept


def test_amounts_that_cannot_be_ordered_are_refused():
    for cells, value in [
        ("$5\n€7", "6"),
        ("$5\n$7", "6%"),
        ("$5\n$7K", "$6"),
        ("$5\n$7", "$1,000"),
    ]:
        table("x,paid\n" + "".join(f"1,{cell}\n" for cell in cells.split("\n")))
        sh("latent-import --annotate paid t.csv -o t.h5")
        refused(f"latent-select --where 'paid>{value}' t.h5", "cannot order")


def test_probabilities_that_were_added_are_not_features():
    sh("gmm-fit -k 3 --probabilities iris.csv | latent-export --into iris.csv -o once.csv")
    sh("gmm-fit -k 2 --probabilities once.csv | latent-export --into once.csv -o twice.csv")
    assert len(Result("latent-import twice.csv")("columns")) == 4


def test_one_hot_columns_cost_in_proportion_to_the_input():
    for rows, levels in [(6000, 500), (40_000, 5000)]:
        table("x,shop\n" + "".join(f"{i % 7},s{i % levels:04}\n" for i in range(rows)))
        done = attempt("latent-import --one-hot shop t.csv -o t.h5")
        assert done.returncode == (levels > 1000)
    assert b"5,000 levels" in done.stderr and Path("t.h5").stat().st_size < 1e6
    sh("latent-export t.h5 -o x.npy")
    assert_array_equal(np.load("x.npy")[:, 1:], np.eye(500)[np.arange(6000) % 500])
