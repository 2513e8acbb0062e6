"""Zero-shot learning, on classes whose true means are known."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from toolkit import ROOT, Result, Zoo, attempt, refused, report, save, sh, write_table

TRAIN = "zsl-train --attributes classes.csv seen.csv"
PAPER = f"{TRAIN} --recipe paper --hidden 64 --latent 16 --learning-rate 0.003"


@pytest.fixture
def zoo():
    made = Zoo()
    made.rows, made.labels = made.draw("seen.csv", seen=40)
    made.test = made.draw("unseen.csv", unseen=100)
    made.draw("both.csv", seen=20, unseen=80)
    return made


def accuracy(train, test="unseen.csv", candidates="unseen"):
    scores = report(f"{train} | zsl-predict --candidates {candidates} {test} | latent-score")
    return scores["per_class_accuracy"]


def nearest(rows, labels, means, first):
    distances = ((rows[:, None] - means) ** 2).sum(2)
    return balanced_accuracy_score(labels, first + distances.argmin(1))


def checksum(command):
    return Result(command).stage.attrs["checksum"]


def test_unseen_classes_are_recognised_about_as_well_as_by_the_best_ridge_regression(zoo):
    inputs = np.c_[zoo.attributes - 0.5, np.full(30, 100)]
    means = np.array([zoo.rows[zoo.labels == c].mean(0) for c in range(24)])

    def ridge(penalty):
        weights = np.linalg.solve(inputs[:24].T @ inputs[:24] + penalty * np.eye(11), inputs[:24].T)
        return nearest(*zoo.test, inputs[24:] @ weights @ means, 24)

    assert accuracy(TRAIN) > max(map(ridge, [0.01, 0.1, 1, 3])) - 0.06 > 0.6
    assert accuracy(PAPER) > 0.55


@pytest.mark.parametrize("noise", [1, 0.02])
def test_calibration_balances_seen_and_unseen_accuracy(noise):
    zoo = Zoo(noise=noise)
    zoo.draw("seen.csv", seen=40)
    zoo.draw("both.csv", seen=20, unseen=80)
    result = Result(f"{TRAIN} | zsl-predict both.csv | tee result.h5")
    scores = report("latent-score result.h5")
    assert abs(scores["seen_accuracy"] - scores["unseen_accuracy"]) < 0.2
    assert scores["harmonic_mean"] > (0.45 if noise == 1 else 0.9)
    assert abs(result("rows/confidence").mean() - scores["accuracy"]) < 0.12


def test_hyperparameters_from_a_sample_of_many_classes_suit_them_all():
    """The noise is correlated, so little but full whitening finds the means."""
    zoo = Zoo(noise=0, quirks=0.1, classes=600)
    mixing = np.geomspace(0.1, 30, 24)[:, None] * np.linalg.qr(zoo.random.normal(size=(24, 24)))[0]
    header = ["label", *(f"x{j}" for j in range(24))]
    for name, sizes in {"seen": (4, 0), "unseen": (0, 100)}.items():
        rows, labels = zoo.draw("means.csv", *sizes)
        rows += zoo.random.normal(size=rows.shape) @ mixing
        write_table(f"{name}.csv", header, zoo.names[labels], rows)
    whitening = np.linalg.inv(mixing)
    best = nearest(rows @ whitening, labels, zoo.means[-6:] @ whitening, 594)
    assert accuracy(f"{TRAIN} --epochs 0") > best - 0.05 > 0.8


def test_classes_that_differ_only_in_their_variances():
    zoo = Zoo()
    labels = np.repeat(np.arange(30), 60)
    rows = zoo.random.normal(size=(1800, 10)) * np.where(zoo.attributes[labels], 5, 1)
    write_table(
        "all.csv", ["label", *"abcdefghij"], zoo.names[labels], rows * 10.0 ** np.arange(10)
    )
    sh("latent-select --range ..1440 all.csv | latent-export -o seen.csv")
    assert accuracy(TRAIN, "<(latent-select --range 1441.. all.csv)") > 0.7


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sizes", [[100] * 6, [1000, 400, 150, 60, 40, 30], [500, 300, 0, 0, 0, 0]])
def test_transductive_learning_helps_whatever_the_sizes_of_the_classes(sizes, seed):
    zoo = Zoo(seed, quirks=0.4)
    zoo.draw("seen.csv", seen=40)
    zoo.draw("unseen.csv", unseen=sizes)
    plain = accuracy(TRAIN)
    for classes in ("all", "unseen"):
        assert accuracy(f"{TRAIN} --unlabeled unseen.csv --unlabeled-classes {classes}") > plain


def test_transductive_learning_from_all_classes_and_from_seen_ones_alone(zoo):
    zoo.draw("old.csv", seen=30)

    def scores(option):
        return report(f"{TRAIN} {option} | zsl-predict both.csv | latent-score")["harmonic_mean"]

    assert scores("--unlabeled both.csv") > scores("") + 0.02
    assert accuracy(f"{TRAIN} --unlabeled old.csv", "old.csv", "all") > accuracy(
        TRAIN, "old.csv", "all"
    )
    assert accuracy(f"{PAPER} --unlabeled unseen.csv --unlabeled-classes unseen") > accuracy(PAPER)


def test_a_few_shot_update_beats_zero_shot_and_nearest_means_and_forgets_nothing():
    zoo = Zoo(quirks=0.5, noise=1.3)
    zoo.draw("seen.csv", seen=40)
    zoo.draw("old.csv", seen=30)
    few, _ = zoo.draw("few.csv", unseen=5)
    test = zoo.draw("unseen.csv", unseen=300)
    own_means = nearest(*test, few.reshape(6, 5, -1).mean(1), 24)
    for train, bar in [(TRAIN, own_means), (PAPER, 0)]:
        sh(f"{train} -o old.h5; zsl-train --from old.h5 few.csv -o new.h5")
        assert accuracy("cat new.h5") > max(accuracy("cat old.h5"), bar)
        for candidates in ("seen", "all"):
            before = accuracy("cat old.h5", "old.csv", candidates)
            assert accuracy("cat new.h5", "old.csv", candidates) > before - 0.02


@pytest.mark.parametrize("train", [TRAIN, f"{PAPER} --epochs 2"])
def test_classes_added_later_are_as_if_they_had_been_there(zoo, train):
    whole = Result(f"{train} | zsl-predict --probabilities both.csv")
    sh("(head -n 1 classes.csv; tail -n 8 classes.csv) > more.csv; sed -i '26,$d' classes.csv")
    sh(f"{train} -o model.h5")
    later = Result("zsl-predict -m model.h5 --attributes more.csv --probabilities both.csv")
    assert np.allclose(later("probabilities"), whole("probabilities"), atol=1e-4)
    refused("zsl-predict -m model.h5 --candidates unseen both.csv", "no unseen class")
    refused(
        "zsl-predict -m model.h5 --attributes <(cut -d, -f1-9 more.csv) both.csv", "8 attr", "10"
    )
    refused(
        "zsl-predict -m model.h5 --attributes <(sed '2s/,[01]$/,7/' more.csv) both.csv", "kind 22"
    )


def test_ranks_probabilities_and_scores_agree_with_each_other_and_with_scikit_learn(zoo):
    result = Result(f"{TRAIN} | zsl-predict --top 3 --probabilities both.csv | tee result.h5")
    probabilities, truth = result("probabilities"), np.array(result("rows/label"))
    ranked = np.argsort(-probabilities, axis=1)[:, :3]
    assert np.allclose(probabilities.sum(1), 1)
    for rank, suffix in enumerate(["", "_2", "_3"]):
        assert result(f"rows/prediction{suffix}") == list(zoo.names[ranked[:, rank]])
        assert (result(f"rows/confidence{suffix}") == np.sort(probabilities)[:, -1 - rank]).all()
    assert b',"probability_kind 0","probability_kind 1",' in sh("latent-export result.h5")

    scores = report("latent-score --per-class --confusion result.h5")
    counts = confusion_matrix(truth, result("rows/prediction"), labels=zoo.names)
    recalls = counts.diagonal() / counts.sum(1)
    seen, unseen = recalls[:24].mean(), recalls[24:].mean()
    expected = {
        "candidates": "all",
        "accuracy": counts.trace() / counts.sum(),
        "per_class_accuracy": recalls.mean(),
        "top_3_accuracy": (zoo.names[ranked] == truth[:, None]).any(1).mean(),
        "seen_accuracy": seen,
        "unseen_accuracy": unseen,
        "harmonic_mean": 2 * seen * unseen / (seen + unseen),
        "class_accuracy/zebra": recalls[-1],
        "class_rows/zebra": 80,
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    cells = [[scores.get(f"confusion/{a}/{b}", 0) for b in zoo.names] for a in zoo.names]
    assert cells == counts.tolist()
    assert report("latent-export result.h5 | latent-score")["accuracy"] == scores["accuracy"]
    assert set(
        Result("zsl-predict -m result.h5 --candidates seen both.csv")("rows/prediction")
    ) <= set(zoo.names[:24])
    refused("zsl-predict -m result.h5 --candidates unseen --top 7 both.csv", "6 cand", status=2)


def test_the_harmonic_mean_of_two_zeros_is_zero():
    zoo = Zoo(noise=0.01)
    zoo.draw("seen.csv", seen=10)
    write_table(
        "wrong.csv", ["label", *(f"x{j}" for j in range(24))], ["zebra", "kind 0"], zoo.means[1:3]
    )
    scores = report(f"{TRAIN} | zsl-predict wrong.csv | latent-score")
    assert [scores[key] for key in ("seen_accuracy", "unseen_accuracy", "harmonic_mean")] == [0] * 3


def test_samples_of_a_class_lie_where_its_rows_do(zoo):
    sh(f"{TRAIN} -o model.h5")
    for c, tolerance in [(3, 0.3), (29, 0.7)]:
        drawn = Result(f"latent-sample -m model.h5 --class '{zoo.names[c]}' -n 2000")
        assert set(drawn("rows/label")) == {zoo.names[c]}
        errors = np.sqrt(((drawn("data").mean(0) - zoo.means) ** 2).mean(1))
        assert errors.argmin() == c and errors[c] < tolerance
        assert np.allclose(drawn("data").std(0), 1, atol=0.15)
    assert set(Result("latent-sample -m model.h5 -n 999")("rows/label")) == set(zoo.names[:24])
    refused("latent-sample -m model.h5 --class yak", '"yak"', "zebra", status=2)


def test_the_elbo_is_near_the_true_log_likelihood(zoo):
    rows, _ = zoo.draw("old.csv", seen=20)
    joint = (
        -((rows[:, None] - zoo.means[:24]) ** 2).sum(2) / 2 - 12 * np.log(2 * np.pi) - np.log(24)
    )
    elbo = Result(f"{TRAIN} | latent-apply old.csv")("rows/elbo")
    assert 0 < np.logaddexp.reduce(joint, axis=1).mean() - elbo.mean() < 1.5


def test_wide_tables_and_embeddings(zoo):
    wide = zoo.random.normal(size=(24, 600))
    for name, (rows, labels) in {"a": (zoo.rows, zoo.labels), "b": zoo.test}.items():
        Path("labels").write_text("\n".join(zoo.names[labels]))
        sh(f"latent-import {save(np.maximum(rows @ wide, 0))} --labels labels -o {name}.h5")
    train = "zsl-train --attributes classes.csv --latent 40"
    assert accuracy(f"{train} a.h5 | tee model.h5", "b.h5") > accuracy(TRAIN) - 0.1
    assert accuracy("cat model.h5", "<(latent-sample -m model.h5 --class zebra)") > 0.8
    sh("vae-train --epochs 40 seen.csv -o vae.h5")
    train = "zsl-train --attributes classes.csv vae.h5 --unlabeled"
    assert accuracy(f"{train} <(latent-apply -m vae.h5 unseen.csv)") > 2 / 6
    refused(f"{train} unseen.csv", "latent-apply")


@pytest.mark.parametrize("seen,each", [(2, 30), (3, 30), (4, 2), (24, 1)])
@pytest.mark.parametrize("train", [TRAIN, f"{PAPER} --epochs 3"])
def test_very_little_data(zoo, train, seen, each):
    sh(f"latent-select --range ..{40 * seen} --per-class {each} seen.csv -o x; mv x seen.csv")
    result = Result(f"{train} --unlabeled unseen.csv | zsl-predict --probabilities both.csv")
    assert np.allclose(result("probabilities").sum(1), 1) and np.isfinite(result("rows/elbo")).all()


@pytest.mark.parametrize("each", [1, 2, 3])
def test_a_row_or_two_of_each_class_make_no_overconfident_model(each):
    zoo = Zoo(noise=0.5, quirks=0.1)
    zoo.draw("seen.csv", seen=each)
    zoo.draw("both.csv", seen=20, unseen=80)
    result = Result(f"{TRAIN} | zsl-predict both.csv | tee result.h5")
    scores = report("latent-score result.h5")
    assert scores["unseen_accuracy"] > 0.3 and result("rows/elbo").mean() > -1000
    assert result("rows/confidence").mean() < scores["accuracy"] + 0.2
    assert ("cannot be balanced" in result.log) == (each < 3)


@pytest.mark.parametrize("train", [TRAIN, f"{PAPER} --epochs 2"])
def test_the_labels_of_unlabelled_rows_are_never_read(zoo, train):
    rows, labels = zoo.test
    models = set()
    for names in (zoo.names[labels], zoo.random.permutation(zoo.names[labels]), [""] * 600):
        write_table("test.csv", ["label", *(f"x{j}" for j in range(24))], names, rows)
        models.add(sh(f"{train} --unlabeled test.csv"))
    assert len(models) == 1


def test_a_prediction_does_not_depend_on_the_other_rows(zoo):
    sh(f"{TRAIN} --unlabeled both.csv -o model.h5")
    batch = Result("zsl-predict -m model.h5 --probabilities both.csv")
    alone = Result("sed -n '1p;500p' both.csv | zsl-predict -m model.h5 --probabilities")
    assert np.allclose(alone("probabilities")[0], batch("probabilities")[498], atol=1e-5)
    refused("zsl-predict -m model.h5 <(cut -d, -f1-24 both.csv)", '"x23"')
    refused(f"zsl-predict -m model.h5 {save(np.ones((2, 23)))}", "23 numeric columns", "24")


def test_the_unit_and_order_of_the_table_do_not_matter(zoo):
    predict = f"{TRAIN} | zsl-predict both.csv"
    plain = Result(predict)
    order = zoo.random.permutation(30)
    write_table("classes.csv", zoo.header, zoo.names[order], zoo.attributes[order])
    assert Result(predict)("rows/prediction") == plain("rows/prediction")
    write_table("classes.csv", zoo.header, zoo.names, 100 * zoo.attributes)
    assert Result(predict)("rows/prediction") == plain("rows/prediction")


def test_a_square_table_a_class_of_zeros_and_duplicate_attributes():
    attributes = np.r_[np.zeros((1, 8), int), np.eye(8, dtype=int)[:6], [[1, 1, 0, 0, 0, 0, 0, 0]]]
    labels = np.repeat(np.arange(8), 30)
    rows = 9 * attributes[labels] + np.random.default_rng(0).normal(size=(240, 8))
    write_table("classes.csv", ["fault", *"abcdefgh"], [f"f{c}" for c in range(8)], attributes)
    write_table("all.csv", ["label", *"stuvwxyz"], [f"f{c}" for c in labels], rows)
    sh("latent-select --where label!=f0 --where label!=f7 all.csv | latent-export -o seen.csv")
    assert accuracy(TRAIN, "<(latent-select --range ..30,211.. all.csv)") > 0.95
    assert b"identical" not in attempt(TRAIN).stderr
    sh("echo twin,1,1,0,0,0,0,0,0 >> classes.csv")
    assert b'"f7" and "twin" have identical attributes' in attempt(TRAIN).stderr


def test_classes_are_joined_by_name_never_by_number(zoo):
    numbers = np.arange(1, 31)
    columns = ["label", *(f"x{j}" for j in range(24))]
    write_table("seen.csv", columns, zoo.labels + 1.0, zoo.rows)
    write_table("unseen.csv", columns, zoo.test[1] + 1, zoo.test[0])
    write_table("classes.csv", zoo.header, numbers[::-1], zoo.attributes[::-1])
    expected = accuracy(TRAIN)
    assert expected > 0.6
    assert (
        accuracy(f"zsl-train seen.csv --attributes {save(np.c_[numbers, zoo.attributes])}")
        == expected
    )
    for header, columns_of in {
        ("", "fault"): np.c_[numbers - 1, numbers],
        ("class", "taxon_id"): np.c_[numbers, 9 * numbers],
    }.items():
        write_table(
            "ids.csv",
            [*header, *zoo.header[1:]],
            columns_of[:, 0],
            np.c_[columns_of[:, 1], zoo.attributes],
        )
        assert accuracy("zsl-train seen.csv --attributes ids.csv") == expected
    write_table(
        "turned.csv", ["class", *map(str, numbers)], range(1, 41), np.tile(zoo.attributes.T, (4, 1))
    )
    assert "wrong way round" in Result("zsl-train seen.csv --attributes turned.csv").log
    refused(f"zsl-train seen.csv --attributes {save(zoo.attributes)}", "must name the classes")
    write_table("seen.csv", columns, zoo.labels, zoo.rows)
    refused(TRAIN, 'label "0" is missing from classes.csv')


def test_tables_of_classes_as_people_save_them(zoo):
    plain = Result(TRAIN)("rows/confidence")
    table = list(zip(zoo.names, zoo.attributes, strict=True))
    sh("latent-import classes.csv -o classes.h5")
    Path("names").write_text("\n".join(zoo.names))
    sh(f"latent-import {save(zoo.attributes)} --labels names -o named.h5")
    sh("""Rscript -e 't <- read.csv("classes.csv"); t[-1] <- t[-1] > 0; write.csv2(t, "r.csv")'""")
    write_table("pandas.csv", ["", *map(str, range(10))], zoo.names, zoo.attributes)
    write_table("numbered.csv", ["animal", *map(str, range(1, 11))], zoo.names, zoo.attributes)
    write_table("odd.csv", ["name", "class", "id", "date", *"defghij"], zoo.names, zoo.attributes)
    Path("bare.tsv").write_text("".join("\t".join([n, *map(str, a)]) + "\r\n" for n, a in table))
    write_table(
        "last.csv",
        [*zoo.header[1:], "class"],
        zoo.attributes[:, 0],
        np.c_[zoo.attributes[:, 1:], zoo.names],
    )
    Path("words.vec").write_text(
        "30 10\n" + "".join(f'"{n}" {" ".join(map(str, a))} \n' for n, a in table)
    )
    for name in (
        "last.csv",
        "words.vec",
        "classes.h5",
        "named.h5",
        "r.csv",
        "pandas.csv",
        "numbered.csv",
        "odd.csv",
        "bare.tsv",
    ):
        result = Result(f"zsl-train --attributes {name} seen.csv")
        assert len(result.stage["classes"]) == 30, name
        assert (result("rows/confidence") == plain).all(), name


def test_errors_in_the_table_or_the_labels_are_named(zoo):
    def table(edit):
        return f"zsl-train seen.csv --attributes <(sed '{edit}' classes.csv)"

    refused(table("/kind 7,/d"), 'label "kind 7" is missing')
    refused(table("s/kind 7,/kind 2,/"), '"kind 2" is a duplicate', "rows 3 and 8")
    refused(table("5s/,[01]$/,/"), 'row 4, column "a9" is a missing value')
    refused(table("5s/,[01]$/,tall/"), 'line 5, column "a9"')
    refused(table("s/,.*//; s/ //"), "only names")
    refused(table("2,$s/,[01]/,1/g"), "same attributes")
    write_table("turned.csv", ["attribute", *zoo.names], zoo.header[1:], zoo.attributes.T)
    refused("zsl-train --attributes turned.csv seen.csv", "wrong way round", "--transpose")
    assert checksum(
        "zsl-train --attributes <(latent-import --transpose turned.csv) seen.csv"
    ) == checksum(TRAIN)
    train = "zsl-train --attributes classes.csv"
    refused(f"{train} <(head -n 9 seen.csv)", "at least two classes")
    refused(f"{train} iris.csv", "no labels", "Species")
    refused(f"{TRAIN} --unlabeled iris.csv", "iris.csv", '"x0"')
    refused(f"{TRAIN} --margin 1.1", "--margin", status=2)
    refused("zsl-predict -m <(gmm-fit -q -k 2 iris.csv) iris.csv", "gmm", "latent-apply")


def test_an_overlap_is_refused_and_a_split_has_a_hash(zoo):
    sh("(cat unseen.csv; sed -n 5p seen.csv) > leaky.csv")
    refused(f"{TRAIN} --unlabeled leaky.csv --unlabeled-classes unseen", "overlap", "row 601")
    refused(f"{TRAIN} --unlabeled seen.csv", "overlap")
    assert "overlap" in Result(f"{TRAIN} --unlabeled leaky.csv").log
    assert checksum(f"{TRAIN} --unlabeled leaky.csv") == checksum(f"{TRAIN} --unlabeled unseen.csv")

    def split_hash(rows):
        return report(f"{rows} | zsl-train --attributes classes.csv | latent-info")["split_hash"]

    assert split_hash("cat seen.csv") == split_hash("(head -n 1 seen.csv; sed 1d seen.csv | tac)")
    assert split_hash("cat seen.csv") != split_hash("sed 9d seen.csv")


def test_the_history_repeats_the_run(zoo):
    for train in (TRAIN, f"{TRAIN} --epochs 2", PAPER):
        assert checksum(Result(train)("history")[-1]) == checksum(train)


def test_the_example():
    lines = sh(f"{ROOT}/share/examples/zero-shot").decode().splitlines()[1:]
    assert len(lines) == 3 and all(float(line.split()[-1]) > 0.8 for line in lines)
