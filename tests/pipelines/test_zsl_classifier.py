"""zsl-train without attributes, unlabelled rows that could do harm, and --reject."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from toolkit import Result, Zoo, refused, report, save, sh, write_table

TRAIN = "zsl-train --attributes classes.csv seen.csv"


def write(name, labels, rows):
    write_table(name, ["label", *(f"x{j}" for j in range(rows.shape[1]))], labels, rows)


def accuracy(train, test="unseen.csv"):
    scores = report(f"{train} | zsl-predict --candidates unseen {test} | latent-score")
    return scores["per_class_accuracy"]


def test_without_attributes_it_is_logistic_regression():
    random = np.random.default_rng(0)
    rows = random.normal(size=(600, 5)) @ random.normal(size=(5, 5))
    chances = softmax(rows @ random.normal(size=(5, 3)) / 2 + [2, 0, 0], axis=1)
    labels = np.array([random.choice(list("abc"), p=each) for each in chances])
    write("rows.csv", labels, rows)
    result = Result("zsl-train rows.csv | zsl-predict --probabilities rows.csv")
    scaled = (rows - rows.mean(0)) / rows.std(0)
    peer = LogisticRegression(C=1 / result.stage.attrs["penalty"], tol=1e-8, max_iter=999)
    assert (
        abs(peer.fit(scaled, labels).predict_proba(scaled) - result("probabilities")).max() < 0.03
    )


@pytest.mark.parametrize("load", [load_digits, load_breast_cancer])
def test_it_is_within_a_point_of_scikit_learn_and_labels_the_rows_that_have_none(load):
    rows, labels = load(return_X_y=True)
    hidden = np.arange(len(rows)) % 2 == 1
    write("rows.csv", np.where(hidden, "", labels.astype(str)), rows)
    found = np.array(Result("zsl-train rows.csv")("rows/prediction"), int)
    scaled = (rows - rows[~hidden].mean(0)) / (rows[~hidden].std(0) + 1e-9)
    peer = LogisticRegression(max_iter=999).fit(scaled[~hidden], labels[~hidden])
    assert np.mean((found == labels)[hidden]) > peer.score(scaled[hidden], labels[hidden]) - 0.01


def test_a_penalty_from_a_sample_of_many_classes_suits_them_all():
    random = np.random.default_rng(0)
    means = random.normal(size=(600, 16))
    labels = np.repeat(np.arange(600), 5)
    rows, test = means[labels] + 0.5 * random.normal(size=(2, 3000, 16))
    write("rows.csv", labels, rows)
    result = Result(f"zsl-train rows.csv | zsl-predict --probabilities {save(test)}")
    right = np.array(result("rows/prediction"), int) == labels
    ours = result("probabilities")[:, np.argsort(result.stage["classes"].asstr()[:].astype(int))]
    theirs = LogisticRegression(C=100, max_iter=999).fit(rows, labels).predict_proba(test)
    brier = [((each - np.eye(600)[labels]) ** 2).sum(1).mean() for each in (ours, theirs)]
    assert brier[0] < brier[1] + 0.01  # C=10 is worse by 0.026, and C=1000 no better
    assert abs(result.stage.attrs["held_out_accuracy"] - right.mean()) < 0.05


@pytest.mark.parametrize("attributes", ["", "--epochs 0 --attributes classes.csv"])
def test_negative_values_outside_the_sample_of_classes_rule_out_logarithms(attributes):
    random = np.random.default_rng(0)
    means = random.normal(size=(1500, 32))
    write_table("classes.csv", ["class", *(f"a{j}" for j in range(8))], range(1500), means[:, :8])
    labels = np.repeat(np.arange(1500), 3)
    rows = np.exp(means[labels] + random.normal(size=(4500, 32)))
    for least, logarithmic in [(0, True), (-1, False)]:
        rows[0, 0] = least
        write("rows.csv", labels, rows)
        stage = Result(f"zsl-train {attributes} rows.csv").stage
        assert (stage.attrs["normalisation"] == "logarithmic") == logarithmic


def test_model_only_drops_the_small_classes_of_a_classifier():
    zoo = Zoo(noise=0.3)
    zoo.draw("seen.csv", seen=10, unseen=[1, 2, 1, 10, 2, 10])
    zoo.draw("test.csv", seen=5, unseen=[0, 0, 0, 5, 0, 5])
    assert len(Result("zsl-train --model-only seen.csv | tee model.h5").stage["classes"]) == 26
    assert report("zsl-predict -m model.h5 test.csv | latent-score")["accuracy"] > 0.98


def test_a_classifier_has_no_use_for_attributes_and_their_options():
    Zoo().draw("seen.csv", seen=2)
    sh("zsl-train seen.csv -o model.h5")
    refused("zsl-predict -m model.h5 --attributes classes.csv seen.csv", "without --attributes")
    refused("zsl-train --from model.h5 seen.csv", "train it again")
    refused("zsl-train seen.csv --epochs 3", "without --attributes", status=2)
    write("measured.csv", np.arange(50) / 7, np.eye(50)[:, :3])
    refused("zsl-train measured.csv", "label of their own")
    refused("zsl-train <(head -n 3 seen.csv)", "at least two classes")
    refused("zsl-predict -m model.h5 --reject seen.csv", "--reject", "three rows")


@pytest.mark.parametrize("train", [TRAIN, "zsl-train seen.csv"])
def test_rows_that_fit_no_class_are_unknown(train):
    zoo = Zoo(noise=0.5, quirks=0.1)
    zoo.draw("seen.csv", seen=40)
    rows, labels = zoo.draw("test.csv", seen=20, unseen=40 * (train == TRAIN))
    foreign = zoo.random.normal(size=(200, 24))
    write("test.csv", np.r_[zoo.names[labels], ["yak"] * 200], np.r_[rows, foreign])
    result = Result(f"{train} | zsl-predict --reject --top 2 test.csv | tee result.h5")
    unknown = np.array(result("rows/prediction")) == "unknown"
    assert unknown[:-200].mean() < 0.07 and unknown[-200:].mean() > 0.9
    assert ((result("rows/confidence") == 0) == unknown).all()
    scores = report("latent-score result.h5")
    assert scores["unknown_accuracy"] == pytest.approx(unknown[-200:].mean())
    assert "unknown" not in Result("zsl-predict -m result.h5 test.csv")("rows/prediction")
    sh("sed -i 's/^kind 3,/unknown,/' seen.csv classes.csv")
    refused(f"zsl-predict -m <({train} -q) --reject test.csv", "a class has that name")


@pytest.mark.parametrize("classes", ["all", "unseen"])
def test_rows_of_classes_outside_the_table_do_no_harm(classes):
    zoo = Zoo(noise=0.6, quirks=0.2)
    zoo.draw("seen.csv", seen=40)
    own, _ = zoo.draw("unseen.csv", unseen=100)
    centres = 0.8 * zoo.random.normal(size=(6, 24))
    foreign = np.repeat(centres, 100, 0) + 0.6 * zoo.random.normal(size=(600, 24))
    train = f"{TRAIN} --unlabeled-classes {classes} --unlabeled"
    before = accuracy(TRAIN)
    assert accuracy(f"{train} {save(foreign)}") >= before - 0.01
    assert accuracy(f"{train} {save(np.r_[own, foreign])}") > before
    refused(f"{train} {save(20 * own)}", "other units")


def test_em_is_not_used_where_the_labelled_rows_show_that_it_misleads():
    """All classes have two modes, which lie much further apart than the classes do."""
    zoo = Zoo(noise=0.3, quirks=0.1)
    shifts = np.linalg.qr(zoo.random.normal(size=(24, 24)))[0]
    for name, sizes in {"seen": (60, 0), "unseen": (0, 100), "few": (0, 6)}.items():
        rows, labels = zoo.draw("all.csv", *sizes)
        calm = np.arange(len(rows)) % 2 == 0
        rows[calm] = 0.3 * rows[calm] + shifts[0]
        write(f"{name}.csv", zoo.names[labels], rows)
    option = "--unlabeled unseen.csv --unlabeled-classes unseen"
    assert "may lower the accuracy" in Result(f"{TRAIN} {option}").log
    assert accuracy(f"{TRAIN} {option}") == accuracy(f"{TRAIN} | tee model.h5")
    update = "zsl-train --from model.h5 few.csv"
    assert "may lower the accuracy" in Result(f"{update} {option}").log
    assert accuracy(f"{update} {option}") > accuracy(update) - 0.03


def test_rows_without_a_label_are_unlabelled_rows():
    zoo = Zoo(quirks=0.4)
    zoo.draw("seen.csv", seen=40)
    zoo.draw("unseen.csv", unseen=60)
    sh("(cat seen.csv; sed '1d; s/^[^,]*//' unseen.csv) > all.csv")
    together = Result("zsl-train --attributes classes.csv all.csv")("rows/prediction")[960:]
    apart = Result(f"{TRAIN} --unlabeled unseen.csv | zsl-predict unseen.csv")("rows/prediction")
    assert together == apart
