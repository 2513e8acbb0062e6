"""latent-profile, against pandas, scikit-learn and SciPy."""

import io
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import roc_auc_score
from toolkit import Result, Tissue, Zoo, attempt, peak_megabytes, refused, report, save, sh

HEADER = ["cluster", "column", "inside", "outside", "effect_size", "auc"]
OF_COUNTS = ["log2_fold_change", "nonzero_inside", "nonzero_outside"]


def printed(command):
    return pd.read_csv(io.BytesIO(sh(command)), sep="\t", dtype={"cluster": str})


def exact(command):
    return pd.DataFrame(report(command))


def assert_describes(found, columns, groups):
    """`columns` are numbers, and `groups` text; either may have missing values."""
    assert sorted(zip(found.cluster, found.column, strict=True)) == sorted(
        (group, name) for group in set(groups.dropna()) for name in columns
    )
    for row in found.itertuples():
        values = columns[row.column][groups.notna()].dropna()
        member = groups[values.index] == row.cluster
        inside, outside = values[member], values[~member]
        variance = (inside.var() + outside.var()) / 2 or values.var() / len(values)
        effect = (inside.mean() - outside.mean()) / np.sqrt(variance)
        assert (row.inside, row.outside) == pytest.approx((inside.mean(), outside.mean()), 1e-12)
        assert row.effect_size == pytest.approx(effect, 1e-6, 1e-6)
        assert row.auc == pytest.approx(roc_auc_score(member, values))


def customers(rows=240):
    random = np.random.default_rng(0)
    kind = random.integers(0, 3, rows)
    return pd.DataFrame(
        {
            "customer_id": [f"c{number}" for number in random.permutation(rows)],
            "income": random.normal(size=rows) + 9 * (kind == 0),
            "debt": random.normal(size=rows) - 9 * (kind == 1),
            "plan": np.where(kind == 2, "pro", random.choice(["free", "basic"], rows)),
            "remark": [f"note {number}" for number in random.integers(0, 10**6, rows)],
        }
    )


def numbers_of(table):
    return table[["income", "debt"]].join(pd.get_dummies(table[["plan"]], prefix_sep="=") * 1.0)


@pytest.mark.parametrize("seed", range(3))
def test_the_statistics_hold_with_ties_signs_offsets_and_missing_values(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "normal": random.normal(size=200),
            "tied": random.integers(-2, 3, 200),
            "negative": -random.poisson(0.5, 200),
            "remote": 1e9 + random.integers(0, 99, 200) / 4,
            "site": random.choice(["north", "south", "west"], 200),
            "group": random.choice(list("abc"), 200),
        }
    ).mask(random.random((200, 6)) < 0.1)
    table.to_csv("t.csv", index=False)
    levels = (pd.get_dummies(table[["site"]], prefix_sep="=") * 1.0)[table.site.notna()]
    columns = table.iloc[:, :4].join(levels)
    assert_describes(exact("latent-profile --by group t.csv"), columns, table.group)


def test_a_piped_fit_is_described_in_all_columns_but_ids_and_free_text():
    table = customers()
    table.to_csv("t.csv", index=False)
    clusters = pd.Series(Result("gmm-fit -k 3 t.csv")("rows/cluster")).astype(str)
    command = "gmm-fit -k 3 t.csv | latent-profile t.csv"
    assert_describes(exact(command), numbers_of(table), clusters)

    found = printed(command)
    assert list(found) == HEADER
    assert np.allclose(found[HEADER[2:]], exact(command)[HEADER[2:]], 6e-4)
    assert all((own.auc - 0.5).abs().diff().max() < 2e-4 for _, own in found.groupby("cluster")), (
        "the most telling first"
    )
    first = printed(command + " --top 1")
    assert np.array_equal(first, found.groupby("cluster").head(1))
    assert dict(zip(first.column, first.auc, strict=True)) == {
        "income": 1,
        "debt": 0,
        "plan=pro": 1,
    }


def test_every_way_to_give_the_results_gives_one_profile():
    customers().to_csv("t.csv", index=False)
    sh("gmm-fit -k 3 t.csv -o r.h5")
    wanted = sh("latent-profile -m r.h5 t.csv")
    for command in [
        "latent-profile t.csv < r.h5",
        "latent-profile -m r.h5 < t.csv",
        "latent-import t.csv | latent-profile -m r.h5",
        "latent-apply -m r.h5 --with-data t.csv | latent-profile",
        "latent-export --into t.csv r.h5 | latent-profile",
        "latent-export r.h5 | latent-profile t.csv",
        "gmm-fit -k 3 --model-only t.csv | latent-profile t.csv",
    ]:
        assert sh(command) == wanted, command


@pytest.mark.parametrize("ids", ["own", "row numbers", "none"])
def test_results_are_never_paired_with_the_wrong_rows(ids):
    def write(table, name):
        table = table.drop(columns=["remark", "plan"])
        if ids == "row numbers":
            table["customer_id"] = range(len(table))
        table.iloc[:, 1 if ids == "none" else 0 :].to_csv(name, index=False)

    write(customers(), "t.csv")
    write(customers().sample(frac=1, random_state=0), "shuffled.csv")
    write(customers().iloc[:99], "fewer.csv")
    write(customers().assign(debt=lambda table: -table.income), "other.csv")
    sh("gmm-fit -k 3 t.csv -o r.h5")
    assert sh("latent-profile -m r.h5 shuffled.csv") == sh("latent-profile -m r.h5 t.csv")
    log = attempt("latent-profile -m r.h5 shuffled.csv").stderr
    assert (b"by id" if ids == "own" else b"the model is applied") in log
    for name in ["fewer.csv", "other.csv"]:
        applied = sh(f"latent-apply -m r.h5 --with-data {name} | latent-profile")
        assert sh(f"latent-profile -m r.h5 {name}") == applied
    refused("latent-profile -m r.h5 iris.csv", "cannot be paired", "income")
    sh("latent-select --where cluster=0 r.h5 -o some.h5; latent-export r.h5 -o r.csv")
    refused("latent-profile -m some.h5 t.csv", "selection", "--with-data")
    refused("latent-profile -m r.csv fewer.csv", "does not have the rows")


def test_clusters_of_other_features_are_paired_by_id():
    table = customers()
    table[["customer_id", "income"]].to_csv("incomes.csv", index=False)
    others = table.drop(columns="income").sample(frac=1, random_state=0)
    others.to_csv("others.csv", index=False)
    clusters = pd.Series(Result("gmm-fit -k 2 incomes.csv")("rows/cluster")).astype(str)
    found = exact("gmm-fit -k 2 incomes.csv | latent-profile others.csv")
    assert_describes(found, numbers_of(table).drop(columns="income"), clusters)


def test_labels_and_fitted_categories_have_levels_and_their_own_names():
    table = customers()[["income", "plan"]].assign(zone=np.arange(240) % 2 + 7, Class=[3, 5] * 120)
    table.to_csv("t.csv", index=False)
    plans = {"income", "plan=basic", "plan=free", "plan=pro", "Class=3", "Class=5"}
    found = printed("gmm-fit -k 2 --categorical zone t.csv | latent-profile t.csv")
    assert set(found.column) == plans | {"zone=7", "zone=8"}
    found = printed("latent-import --one-hot plan t.csv | latent-profile --by zone")
    assert sorted(found.column) == sorted([*plans, *plans])
    found = printed("latent-import --one-hot plan t.csv | gmm-fit -k 2 | latent-profile t.csv")
    assert set(found.column) == plans | {"zone"}
    assert set(printed("latent-profile --by Class t.csv").cluster) == {"3", "5"}


def write_counts():
    counts, types, batches = Tissue().draw("ab", each=60)
    counts[:, 0] = counts[7] = 0
    cells = {"kind": np.array(["B", "NK", "T"])[types], "batch": batches}
    anndata.AnnData(sparse.csr_matrix(counts.astype("f4")), obs=cells).write("cells.h5ad")
    return counts, cells


def test_counts_are_scaled_by_library_size_and_markers_come_first():
    counts, cells = write_counts()
    totals = counts.sum(axis=1, keepdims=True)
    scaled = counts / np.maximum(totals, 1) * np.median(totals[totals > 0])
    found = exact("latent-profile --by kind cells.h5ad")
    assert list(printed("latent-profile --by kind cells.h5ad")) == HEADER + OF_COUNTS
    assert found[found.column == "batch=a"][OF_COUNTS].isna().all(axis=None)
    for kind, own in found[~found.column.str.startswith("batch")].groupby("cluster"):
        genes, member = own.column.astype(int), cells["kind"] == kind
        inside, outside = scaled[member][:, genes], scaled[~member][:, genes]
        assert len(genes) == 200 and own.auc.is_monotonic_decreasing
        pairs = len(inside) * len(outside)
        assert np.allclose(own.auc, stats.mannwhitneyu(inside, outside).statistic / pairs)
        assert np.allclose(own[["inside", "outside"]].T, [inside.mean(0), outside.mean(0)])
        assert np.allclose(own[OF_COUNTS[1:]].T, [(inside > 0).mean(0), (outside > 0).mean(0)])
        high, low = (np.expm1(np.log1p(side).mean(0)) + 1e-9 for side in (inside, outside))
        assert np.allclose(own.log2_fold_change, np.log2(high / low))

    plain = exact("latent-profile --by kind --counts no cells.h5ad").set_index(HEADER[:2])
    assert list(plain) == HEADER[2:]
    assert plain.inside["B", "9"] == pytest.approx(counts[cells["kind"] == "B", 9].mean())
    assert list(printed("latent-profile --by Species --counts yes iris.csv")) == HEADER + OF_COUNTS


def test_the_result_depends_on_neither_storage_nor_memory_nor_threads():
    """The sparse matrix has its columns out of order, some of them twice, and stored zeros."""
    random = np.random.default_rng(0)
    entries = random.integers(-2, 4, 90_000) / 2, random.integers(0, 2500, 90_000)
    matrix = sparse.csr_matrix((*entries, np.arange(301) * 300), shape=(300, 2500))
    sparse.save_npz("sparse.npz", matrix)
    labels = save(np.arange(300) % 3, "y.npy")
    sh(f"latent-import {save(matrix.toarray())} --labels {labels} -o dense.h5")
    Path("y.csv").write_text("cluster\n" + "0\n1\n2\n" * 100)
    wanted = sh("latent-profile --by label --threads 1 dense.h5")
    assert sh("latent-profile -m y.csv --threads 3 --memory 1M sparse.npz") == wanted
    first = printed("latent-profile --by label dense.h5").groupby("cluster").head(7)
    assert printed("latent-profile -m y.csv --top 7 sparse.npz").equals(
        first.reset_index(drop=True)
    )


def test_memory_follows_the_budget_and_the_values_that_are_not_zero():
    """As columns, the dense table takes 200 MB. Made dense, the sparse one takes 40 GB."""
    random = np.random.default_rng(0)
    save(random.integers(1, 9, (100_000, 128), dtype="u1"))
    Path("y.csv").write_text("cluster\n" + "0\n1\n" * 50_000)
    entries = np.ones(300_000, "f4"), random.integers(0, 100_000, 300_000), np.arange(100_001) * 3
    sparse.save_npz("wide.npz", sparse.csr_matrix(entries, shape=(100_000, 100_000)))
    for table in ["x.npy", "wide.npz"]:
        assert peak_megabytes(f"latent-profile -m y.csv --memory 32M --top 5 {table}") < 100


def test_what_is_not_defined_is_empty_and_all_else_is_finite():
    Path("t.csv").write_text(
        "g,same,split,rare,x\na,0.1,1,,4\na,0.1,1,,2\nb,0.1,3,5,7\nb,0.1,3,6,1\nc,0.1,3,8,3\n"
    )
    found = printed("latent-profile --by g t.csv").set_index(HEADER[:2])
    assert list(found.loc["a"].index) == ["split", "x", "same", "rare"]
    assert list(found.loc["a", "same"]) == [0.1, 0.1, 0, 0.5]
    assert found.loc["a", "split"].effect_size < -3
    assert np.isfinite(found.drop(("a", "rare"))).all(axis=None)
    assert b"\na\trare\t\t6.333\t\t\n" in sh("latent-profile --by g t.csv")

    done = attempt("gmm-fit -k 1 faithful.csv | latent-profile faithful.csv")
    assert b"0\twaiting\t70.9\t\t\t\n" in done.stdout and b"only one group" in done.stderr


def test_a_column_with_few_values_in_a_cluster_tells_less():
    groups = np.arange(200) % 2
    table = pd.DataFrame({"g": groups, "full": groups + np.random.default_rng(0).normal(size=200)})
    table.assign(few=[1, 2, 1.5, 3] + [np.nan] * 196).to_csv("t.csv", index=False)
    found = printed("latent-profile --by g t.csv")
    assert list(found.column[2:]) == ["full", "few"] and found.auc[2] < found.auc[3] == 1


def test_means_have_the_digits_that_tell_them_apart():
    Path("t.csv").write_text("g,latitude\na,51.5071\na,51.5073\nb,51.5101\nb,51.5103\n")
    assert b"\t51.5072\t51.5102\t" in sh("latent-profile --by g t.csv")


def test_predictions_and_noise_are_groups():
    zoo = Zoo()
    zoo.draw("seen.csv", seen=9)
    zoo.draw("test.csv", unseen=9)
    sh("zsl-train --attributes classes.csv seen.csv | zsl-predict --top 2 test.csv -o r.h5")
    found = printed("latent-profile -m r.h5 test.csv")
    assert set(found.cluster) == set(Result("cat r.h5")("rows/prediction"))
    assert all(name.startswith(("x", "label=")) for name in found.column)

    points = np.random.default_rng(0).normal(size=(300, 2))
    points[:30] *= 30
    found = printed(f"gmm-fit -k 1 --noise {save(points)} | latent-profile x.npy")
    assert list(found.cluster) == ["-1", "-1", "0", "0"]


def test_crosstab_counts_the_rows_of_each_cluster_in_each_sample():
    sh("gmm-fit -k 3 iris.csv -o r.h5")
    result = Result("cat r.h5")
    wanted = pd.crosstab(result("rows/cluster"), np.array(result("rows/Species")))
    found = printed("latent-profile --crosstab Species iris.csv < r.h5")
    assert list(found) == ["cluster", *wanted] and np.array_equal(found.iloc[:, 1:], wanted)
    assert printed("latent-profile --crosstab Species r.h5").equals(found)
    assert exact("latent-profile --crosstab Species r.h5").equals(found)


def test_names_are_guarded_against_formulas_and_stay_on_their_line():
    Path("t.csv").write_text('g,=x,s\n@a,1,cluster\n@a,2,cluster\n"b\tc",4,+s\n"b\tc",7,+s\n')
    assert b"\n'@a\t'=x\t" in sh("latent-profile --by g t.csv")
    assert sh("latent-profile --by g --crosstab s t.csv") == (
        b"cluster\t'+s\ts=cluster\n'@a\t0\t2\nb\\x09c\t2\t0\n"
    )


def test_what_cannot_be_described_is_refused():
    sh("gmm-fit -k 3 iris.csv -o r.h5")
    refused("latent-profile iris.csv", "no clusters", "--by")
    refused("latent-profile --by Species iris.csv < faithful.csv", "no results", "/dev/null")
    refused("latent-profile --by colour iris.csv", '"colour"', "Species")
    refused("latent-profile r.h5", "not the table", "INPUT")
    refused("latent-profile --by Species --crosstab Species --top 2 iris.csv", "--top", status=2)
    refused("latent-profile --by Species iris.csv -o p.xlsx", ".tsv", status=2)
    refused(f"latent-profile --by V1 {save([[1, 2], [3, np.inf]])}", "row 2", "infinite")
    refused(f"latent-profile --by V1 --counts yes {save([[1, 2], [3, -1]])}", "negative")
    refused(f"latent-profile --by V1 {save(np.arange(20_002).reshape(-1, 2))}", "10,000")
    wide = sparse.csr_matrix((np.arange(5000), (range(5000), [0] * 5000)), shape=(5000, 2002))
    sparse.save_npz("wide.npz", wide)
    refused("latent-profile --by V1 wide.npz", "10 million", "--top")


def test_ratings_beside_an_age_are_not_counts():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(4, (300, 30), p=[0.6, 0.2, 0.1, 0.1])).add_prefix("q")
    table["age"] = random.gamma(6, 6, 300).round()
    table["group"] = np.array(["a", "b"])[np.arange(300) % 2]
    table.to_csv("t.csv", index=False)
    found = exact("latent-profile --by group t.csv").set_index(["cluster", "column"])
    assert found.inside["a", "age"] == pytest.approx(table.age[::2].mean())


def test_a_name_that_starts_with_a_quote_leaves_the_table_whole():
    pd.DataFrame({"x": range(0, 16, 2), "group": ['"a', "b"] * 4}).to_csv("t.csv", index=False)
    assert list(printed("latent-profile --by group t.csv").cluster) == ["'\"a", "b"]


def test_a_users_own_clusters_are_described_and_those_of_a_model_are_not():
    x = np.random.default_rng(0).normal(size=(60, 3)) + 8 * (np.arange(60) % 2)[:, None]
    table = pd.DataFrame(x, columns=["a", "b", "confidence"])
    table.assign(cluster=np.arange(60) % 3, site=["x", "y"] * 30).to_csv("t.csv", index=False)
    levels = [f"cluster={k}" for k in range(3)]
    own = set(exact("latent-profile --by site t.csv").column)
    assert own == {"a", "b", "confidence", *levels}
    sh("gmm-fit -k 2 --covariance diag t.csv -o fit.h5")
    beside = set(exact("latent-profile -m fit.h5 t.csv").column)
    assert beside == {"a", "b", "site=x", "site=y"} | {f"previous_{c}" for c in own - {"a", "b"}}
    log = attempt("latent-profile -m fit.h5 t.csv").stderr.decode()
    assert "results of a model: " in log and "log_likelihood" in log


def test_a_csv_file_has_commas():
    Path("t.csv").write_text('x,kind,site\n1,"a, b",p\n5,"a, b",q\n2,"c ""d""",p\n9,"c ""d""",p\n')
    for options in ("", "--crosstab site"):
        sh(f"latent-profile --by kind {options} t.csv -o out.csv")
        expected = sh(f"latent-profile --by kind {options} t.csv")
        expected = pd.read_csv(io.BytesIO(expected), sep="\t", quoting=3)
        assert set(expected.cluster) == {"a, b", 'c "d"'}
        pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected)


@pytest.mark.parametrize("counts", ["yes", "no"])
def test_top_keeps_the_first_rows_also_among_levels_that_a_cluster_lacks(counts):
    random = np.random.default_rng(0)
    levels = pd.Series(random.geometric(0.1, 400)).map("l{}".format)
    table = pd.DataFrame({"g": np.arange(400) % 100, "x": random.poisson(2, 400), "kind": levels})
    table["kind"] = table.kind.mask(table.g == 7)
    table.to_csv("t.csv", index=False)
    command = f"latent-profile --by g --counts {counts} t.csv"
    first = printed(command).groupby("cluster").head(8).reset_index(drop=True)
    assert printed(command + " --top 8").equals(first)
