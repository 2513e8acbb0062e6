"""Zero-shot learning with descriptions that the rows' own encoder made."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from toolkit import Result, Zoo, refused, report, save, sh, write_table

TRAIN = "zsl-train --attributes topics.csv"
WIDTH = 96


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


class Topics:
    """Unit vectors about their topics. A topic's name is only roughly in its direction."""

    def __init__(self, count=6, seed=0):
        self.random = np.random.default_rng(seed)
        self.common = self.direction()
        self.centres = self.direction(count)
        self.descriptions = unit(self.centres + 1.2 * self.direction(count) + self.direction() / 2)
        self.names = np.array([f"topic {c}" for c in range(count)])
        self.describe("topics.csv", range(count))

    def direction(self, *count):
        return unit(self.random.normal(size=(*count, WIDTH)))

    def describe(self, name, classes):
        header = ["name", *(f"a{j}" for j in range(WIDTH))]
        write_table(name, header, self.names[list(classes)], self.descriptions[list(classes)])

    def draw(self, sizes):
        labels = np.repeat(np.arange(len(sizes)), sizes)
        noise = 2.5 * self.direction(len(labels))
        return unit(self.centres[labels] + self.common + noise), labels

    def foreign(self, count):
        return unit(np.repeat(self.direction(4), count // 4, 0) + self.direction(count))

    def write(self, name, rows, labels):
        """A label of -1 is left empty."""
        header = ["label", *(f"x{j}" for j in range(WIDTH))]
        write_table(name, header, np.where(labels < 0, "", self.names[labels]), rows)

    def cosine(self, rows, first=0):
        return self.names[first + (rows @ self.descriptions[first:].T).argmax(1)]

    def accuracy(self, labels, predictions):
        return np.mean(
            [np.mean(np.array(predictions)[labels == c] == self.names[c]) for c in set(labels)]
        )


def predictions(command):
    return np.array(Result(command)("rows/prediction"))


@pytest.mark.parametrize("seen", [2, 3, 5])
def test_with_few_seen_classes_unseen_ones_are_told_apart_by_cosine(seen):
    topics = Topics(seen + 4)
    topics.write("seen.csv", *topics.draw([60] * seen))
    rows, _ = topics.draw([0] * seen + [50] * 4)
    lengths = topics.random.uniform(0.5, 2, (len(rows), 1))
    found = predictions(
        f"{TRAIN} seen.csv | zsl-predict --candidates unseen {save(rows * lengths)}"
    )
    assert (found == topics.cosine(rows, seen)).all()


def test_many_seen_classes_correct_a_bias_of_the_descriptions():
    topics = Topics(40)
    leaning = topics.random.normal(size=(40, 1))
    topics.descriptions = unit(topics.descriptions + 0.8 * leaning * topics.common)
    topics.describe("topics.csv", range(40))
    topics.write("seen.csv", *topics.draw([30] * 32))
    rows, labels = topics.draw([0] * 32 + [100] * 8)
    found = predictions(f"{TRAIN} seen.csv | zsl-predict --candidates unseen {save(rows)}")
    assert topics.accuracy(labels, found) > topics.accuracy(labels, topics.cosine(rows, 32)) + 0.05


@pytest.mark.parametrize("seen", [2, 8])
def test_seen_and_unseen_classes_together_beat_cosine_and_gain_from_unlabelled_rows(seen):
    topics = Topics(seen + 3)
    topics.write("seen.csv", *topics.draw([80] * seen))
    rows, labels = topics.draw([100] * (seen + 3))
    test = save(rows)
    inductive, transductive = (
        topics.accuracy(labels, predictions(f"{TRAIN} seen.csv {option} | zsl-predict {test}"))
        for option in ("", f"--unlabeled {test}")
    )
    assert topics.accuracy(labels, topics.cosine(rows)) < inductive < transductive - 0.02


@pytest.mark.parametrize("sizes", [[100] * 6, [500, 200, 80, 40, 0, 0], [0, 0, 300, 0, 0, 0]])
def test_without_labels_it_beats_cosine_whatever_the_sizes_of_the_classes(sizes):
    topics = Topics()
    rows, labels = topics.draw(sizes)
    result = Result(f"{TRAIN} {save(rows)} | tee model.h5")
    found = result("rows/prediction")
    assert topics.accuracy(labels, found) > topics.accuracy(labels, topics.cosine(rows)) + 0.1
    assert abs(result("rows/confidence").mean() - np.mean(found == topics.names[labels])) < 0.15
    assert (predictions(f"zsl-predict -m model.h5 {save(rows[:9])}") == found[:9]).all()


def test_a_model_without_labels_knows_later_rows_of_classes_that_had_few_or_none():
    topics = Topics(30)
    rows, labels = topics.draw([40] * 30)
    for sizes in ([2] * 25, [60] * 24):
        earlier = save(topics.draw(sizes)[0], "earlier.npy")
        found = predictions(f"{TRAIN} {earlier} | zsl-predict {save(rows)}")
        assert topics.accuracy(labels, found) > topics.accuracy(labels, topics.cosine(rows))
        assert set(found) == set(topics.names)


@pytest.mark.parametrize("labelled", [[0], [0, 1], [0, 150], [0, 150, 300, 450, 600]])
def test_a_handful_of_labels_does_no_harm(labelled):
    topics = Topics()
    rows, labels = topics.draw([150] * 6)
    topics.write("some.csv", rows, np.where(np.isin(np.arange(900), labelled), labels, -1))
    without = topics.accuracy(labels, predictions(f"{TRAIN} {save(rows)}"))
    assert topics.accuracy(labels, predictions(f"{TRAIN} some.csv")) > without - 0.02


def test_model_only_does_not_give_away_the_one_row_of_a_topic():
    topics = Topics()
    rows = unit(np.repeat(topics.descriptions, [10] * 5 + [1], 0) + topics.direction(51))
    lone = rows[-1]
    for option, leaks in {"": True, "--model-only": False}.items():
        stage = Result(f"{TRAIN} {option} {save(rows)}").stage
        counts, means = (stage[f"prior/statistics/{name}"][:] for name in ("count", "mean"))
        rest = -(counts[:5] @ means[:5]) @ stage["prior/shared_space/axes"][:].T
        guess = stage["input_scaling/centre"][:] + stage["input_scaling/scale"][:] * rest
        assert (unit(guess) @ lone > 0.9) == leaks


@pytest.mark.parametrize("columns", ["id topic", "id name class", "topic"])
def test_the_names_are_found_among_the_annotations(columns):
    topics = Topics()
    cells = {"id": [f"T{c}" for c in range(6)], "class": list("aabbcc")}
    options = ""
    for column in columns.split():
        Path(column).write_text("\n".join(cells.get(column, topics.names)))
        options += " --labels class" if column == "class" else f" --rows {column}={column}"
    sh(f"latent-import {save(topics.descriptions)} {options} -o topics.h5")
    found = predictions(f"zsl-train --attributes topics.h5 {save(topics.draw([20] * 6)[0])}")
    assert set(found) == set(topics.names)


def test_a_few_labels_among_many_rows_are_used_and_every_row_is_labelled():
    topics = Topics()
    topics.descriptions[[0, 1]] = unit(topics.descriptions[0] + topics.descriptions[1])
    topics.describe("topics.csv", range(6))
    rows, labels = topics.draw([150] * 6)
    topics.write("tickets.csv", rows, np.where(np.arange(900) % 15 == 0, labels, -1))
    sh(f"{TRAIN} tickets.csv | tee model.h5 | latent-export --into tickets.csv -o labelled.csv")
    assert Path("labelled.csv").read_text().count("\n") == 901
    assert topics.accuracy(labels, predictions("cat model.h5")) > 0.9


@pytest.mark.parametrize("classes", ["all", "unseen"])
def test_foreign_unlabelled_rows_do_no_harm(classes):
    topics = Topics(8)
    topics.write("seen.csv", *topics.draw([80] * 5))
    rows, labels = topics.draw([0] * 5 + [100] * 3)
    predict = f"zsl-predict --candidates unseen {save(rows, 'test.npy')}"
    before = topics.accuracy(labels, predictions(f"{TRAIN} seen.csv | {predict}"))
    for unlabeled in (topics.foreign(400), np.r_[rows, topics.foreign(600)]):
        option = f"--unlabeled {save(unlabeled)} --unlabeled-classes {classes}"
        found = predictions(f"{TRAIN} seen.csv {option} | {predict}")
        assert topics.accuracy(labels, found) >= before - 0.01


def test_rows_of_no_topic_are_rejected():
    topics = Topics()
    rows, _ = topics.draw([100] * 6)
    sh(f"{TRAIN} {save(rows)} -o model.h5")
    for fresh, low, high in [(topics.draw([80] * 6)[0], 0, 0.08), (topics.foreign(200), 0.8, 1)]:
        found = predictions(f"zsl-predict -m model.h5 --reject {save(fresh)}")
        assert low <= np.mean(found == "unknown") <= high


def test_classes_are_added_and_taught_later():
    topics = Topics(8)
    topics.describe("first.csv", range(5))
    topics.write("seen.csv", *topics.draw([80] * 5))
    topics.write("few.csv", *topics.draw([0] * 5 + [10] * 3))
    rows, labels = topics.draw([0] * 5 + [150] * 3)
    predict = f"zsl-predict --candidates unseen {save(rows, 'test.npy')}"
    sh("zsl-train --attributes first.csv seen.csv -o model.h5")
    added = predictions(f"{predict} -m model.h5 --attributes topics.csv")
    assert (added == topics.cosine(rows, 5)).all()
    taught, transductive = (
        topics.accuracy(
            labels, predictions(f"{TRAIN} --from model.h5 few.csv {option} | {predict}")
        )
        for option in ("", "--unlabeled test.npy --unlabeled-classes unseen")
    )
    assert topics.accuracy(labels, added) < taught < transductive
    drawn = Result(f"{TRAIN} seen.csv | latent-sample --class 'topic 7' -n 500")("data")
    assert (topics.centres @ drawn.mean(0)).argmax() == 7


def test_attributes_that_only_happen_to_be_as_wide_as_the_rows_are_regressed_on():
    zoo = Zoo(noise=0.3, quirks=0.05)
    for name, sizes in {"seen": (30, 0), "unseen": (0, 50)}.items():
        rows, labels = zoo.draw("all.csv", *sizes)
        write_table(f"{name}.csv", ["label", *"abcdefghij"], zoo.names[labels], rows[:, :10])
    result = Result(
        "zsl-train --attributes classes.csv seen.csv | zsl-predict --candidates unseen unseen.csv"
    )
    assert "own space" not in result.log
    assert balanced_accuracy_score(result("rows/label"), result("rows/prediction")) > 0.7


def test_descriptions_that_are_typical_measurements_are_regressed_on():
    """They are aligned with the rows, but differ in size, which a cosine does not see."""
    random = np.random.default_rng(0)
    typical = random.lognormal(0, 0.5, (30, 1)) * random.normal(5, 0.4, (30, 16))
    names = np.array([f"kind {c}" for c in range(30)])
    columns = [f"x{j}" for j in range(16)]
    write_table("kinds.csv", ["name", *columns], names, typical)
    for name, classes in {"seen": range(24), "unseen": range(24, 30)}.items():
        labels = np.repeat(classes, 40)
        rows = random.normal(typical[labels], 0.5)
        write_table(f"{name}.csv", ["label", *columns], names[labels], rows)
    result = Result(
        "zsl-train --attributes kinds.csv seen.csv | zsl-predict --candidates unseen unseen.csv"
    )
    assert "own space" not in result.log
    assert balanced_accuracy_score(result("rows/label"), result("rows/prediction")) > 0.9


def test_columns_are_matched_by_name_and_encoders_by_their_digest():
    topics = Topics()
    rows, _ = topics.draw([40] * 6)
    columns = np.array([f"a{j}" for j in range(WIDTH)])
    write_table("rows.csv", ["id", *columns[::-1]], range(240), rows[:, ::-1])
    expected = predictions(f"{TRAIN} {save(rows)}")
    assert np.mean(predictions(f"{TRAIN} rows.csv") == expected) > 0.97
    for name, source, encoder in [("a", save(rows), "one@1"), ("b", "topics.csv", "other@2")]:
        sh(f"latent-import {source} -o {name}.h5")
        with h5py.File(f"{name}.h5", "r+") as file:
            file["data"].attrs["encoder"] = encoder
    refused("zsl-train --attributes b.h5 a.h5", "come from the encoder one@1", "other@2")


def test_what_cannot_be_done_without_labels_is_refused():
    topics = Topics()
    rows = save(topics.draw([10] * 6)[0])
    refused(f"zsl-train --attributes <(cut -d, -f1-9 topics.csv) {rows}", "no labels")
    refused(f"{TRAIN} --recipe paper {rows}", "no row has a label", status=2)
    topics.descriptions[3] = 0
    topics.describe("topics.csv", range(6))
    refused(f"{TRAIN} {rows}", '"topic 3" is all zeros')


@pytest.mark.parametrize("count", [2, 3, 20])
def test_very_few_rows(count):
    topics = Topics()
    rows = topics.random.permutation(topics.draw([9] * 6)[0])[:count]
    result = Result(f"{TRAIN} {save(rows)} | zsl-predict --probabilities {save(rows, 'again.npy')}")
    assert np.allclose(result("probabilities").sum(1), 1) and np.isfinite(result("rows/elbo")).all()


def test_the_history_repeats_the_run_and_fresh_rows_are_not_anomalies():
    topics = Topics()
    first = Result(f"{TRAIN} {save(topics.draw([150] * 6)[0], 'rows.npy')} | tee model.h5")
    assert Result(first("history")[-1]).stage.attrs["checksum"] == first.stage.attrs["checksum"]
    fresh = Result(f"latent-apply -m model.h5 {save(topics.draw([150] * 6)[0])}")
    assert 0.35 < np.median(fresh("rows/anomaly")) < 0.65
    assert report("latent-info model.h5")["unlabeled_rows"] > 800
