"""What a file gives away of its training rows; see "What a file holds" in latent-tools(7)."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from toolkit import MPIRUN, Result, Zoo, blobs, differences, refused, report, save, sh, write_table

ZSL = "zsl-train --attributes classes.csv"


def two_groups():
    return blobs([[10, 20, 30], [18, 28, 30]])[0]


def numbers_in(file):
    found = []

    def keep(_, item):
        arrays = [*item.attrs.values(), *([item[:]] if isinstance(item, h5py.Dataset) else [])]
        found.extend(np.ravel(a) for a in arrays if np.asarray(a).dtype.kind == "f")

    file.visititems(keep)
    return np.concatenate(found)


def holds_any(file, values):
    return np.isclose(numbers_in(file)[:, None], np.ravel(values), rtol=1e-9, atol=0).any()


def decode(stage, codes):
    scaled = codes @ stage["decoder/0/weights"][:] + stage["decoder/0/bias"][:]
    return scaled * stage["target_scaling/scale"][:] + stage["target_scaling/centre"][:]


def test_zsl_train_writes_the_embedding_only_if_asked():
    rows, _ = Zoo().draw("seen.csv", seen=5)
    assert not {"embedding", "embedding_logvar"} & set(Result(f"{ZSL} seen.csv | tee model.h5"))
    assert "embedding" not in Result("zsl-train --from model.h5 seen.csv")
    assert "embedding" not in Result(f"vae-train --epochs 2 seen.csv | {ZSL}")
    asked = Result(f"{ZSL} --embedding seen.csv")
    assert_allclose(decode(asked.stage, asked("embedding")), rows, atol=1e-3)
    refused(f"{ZSL} --embedding --model-only seen.csv", "--embedding", status=2)


@pytest.mark.parametrize(
    ("covariance", "count"), [("tied", 1), ("EEI", 1), ("tied", 2), ("diag", 2)]
)
def test_a_component_of_a_row_or_two_is_left_out(covariance, count):
    x = two_groups()
    remote = np.array([[91.7, 5.3, 77.1], [93.2, 6.9, 75.4]])[:count]
    fit = f"gmm-fit -k 3 --covariance {covariance} {save(np.r_[x, remote])}"
    assert_allclose(Result(fit).stage["means"][2], remote.mean(0))
    shared = Result(f"{fit} --model-only | tee model.h5")
    assert f"leaves out {count} row" in shared.log
    assert_allclose(shared.stage["means"], [x[:100].mean(0), x[100:].mean(0)], rtol=1e-6)
    assert shared.stage.attrs["training_rows"] == 200 and not holds_any(shared, np.r_[x, remote])
    assert (Result("latent-apply -m model.h5 x.npy")("rows/anomaly")[200:] > 0.9999).all()


@pytest.mark.parametrize("fit", ["gmm-fit", "gmm-fit --covariance auto"])
def test_a_model_that_exposes_no_row_is_the_usual_one(fit):
    sh(f"{fit} iris.csv -o all.h5; {fit} --model-only iris.csv -o model.h5")
    changed = [name for name in differences("all.h5", "model.h5") if name.startswith("model")]
    assert all(re.search("anomaly|copula|checksum", name) for name in changed)


@pytest.mark.parametrize("options", ["", "-k 2", "-k 6 --merge 2"])
def test_an_automatic_model_holds_no_value_of_a_row_or_two(options):
    random = np.random.default_rng(1)
    amounts = np.where(random.random(200) < 0.5, 0, random.lognormal(5, 1, 200))
    ratings = np.r_[7.25, 7.25, random.integers(1, 6, 198)]
    x = np.c_[two_groups(), amounts, ratings]
    secrets = np.r_[x[:, :3].ravel(), amounts[amounts > 0], 7.25]
    assert holds_any(Result(f"gmm-fit {options} {save(x)}").stage, secrets)
    shared = Result(f"gmm-fit {options} --model-only x.npy | tee model.h5")
    assert not holds_any(shared, secrets) and "hashes" not in shared.stage["copula"]
    clusters = Result("latent-apply -m model.h5 x.npy")("rows/cluster")
    assert_array_equal(clusters, np.arange(200) // 100)


def test_the_only_value_of_a_column_is_not_kept_as_its_constant():
    lone = np.r_[123456.789, np.full(199, np.nan)]
    save(np.c_[two_groups(), np.arange(200) % 2, lone])
    refused("gmm-fit -k 2 --model-only x.npy", "--model-only")


def test_a_refit_keeps_the_prior_and_the_transform():
    x = two_groups()
    save(np.r_[x, [[15, 9e4, 30]]])
    stage = Result("gmm-fit -k 2 --transform none --model-only x.npy").stage
    assert stage.attrs["withheld_rows"] == stage.attrs["automatic"] == 1
    sh(f"gmm-fit -k 1 --covariance full --transform log {save(x, 'first.npy')} -o log.h5")
    save(np.r_[x, [[15, 9e40, 30]]])
    shared = Result("gmm-fit --from log.h5 --model-only x.npy")
    assert shared.stage.attrs["withheld_rows"] == 1
    assert shared("model/0/encoding/transforms") == ["log"] * 3


@pytest.mark.parametrize("covariance", ["full", "tied"])
def test_a_row_with_a_flag_of_its_own_cannot_be_computed_from_a_covariance(covariance):
    x = np.c_[blobs([[10, 20, 30]])[0], np.arange(100) == 7]
    fit = f"gmm-fit -k 1 --covariance {covariance} {save(x)}"
    stage = Result(fit).stage
    mean, matrix = stage["means"][0], stage["covariances"][0]
    assert_allclose(mean + matrix[3] / mean[3], x[7])
    stage = Result(f"{fit} --model-only").stage
    rest = np.delete(x, 7, 0)
    assert_allclose(stage["means"][0], rest.mean(0))
    assert_allclose(stage["covariances"][0], np.cov(rest.T, bias=True), atol=1e-12)


@pytest.mark.parametrize("covariance", ["full", "diag", "spherical"])
def test_a_remote_row_within_a_large_component_is_left_out(covariance):
    x = two_groups()
    save(np.r_[x, [[15, 9e4, 30]]])
    stage = Result(f"gmm-fit -k 1 --covariance {covariance} --model-only x.npy").stage
    assert_allclose(stage["means"][0], x.mean(0))


@pytest.mark.parametrize("options", ["-k 1", "-k 2 --covariance tied"])
def test_a_row_that_alone_breaks_a_sum_is_left_out(options):
    x = two_groups()
    x = np.c_[x, x[:, 0] + x[:, 1]]
    x[7, 3] += 0.5
    stage = Result(f"gmm-fit {options} --model-only {save(x)}").stage
    assert stage.attrs["withheld_rows"] == 1
    assert_allclose(stage["covariances"][0] @ [1, 1, 0, -1], 0, atol=1e-5)


def test_a_row_that_outweighs_the_others_is_left_out():
    x = two_groups()
    weights = np.where(np.arange(200) == 3, 1e6, 1)
    sh(f"latent-import {save(x)} --rows w={save(weights, 'w.npy')} -o x.h5")
    stage = Result("gmm-fit -k 1 --covariance diag --weights w --model-only x.h5").stage
    assert_allclose(stage["means"][0], np.delete(x, 3, 0).mean(0))


def test_the_only_value_that_a_component_has_in_a_column_is_left_out():
    x = np.c_[two_groups(), np.random.default_rng(1).normal(size=200)]
    x[1:100, 3] = np.nan
    sh(f"latent-import {save(x)} --labels {save(np.arange(200) // 100, 'y.npy')} -o x.h5")
    fit = "gmm-fit -k 2 --covariance diag --known label --model-only x.h5"
    assert Result(fit).stage["means"][0, 3] == pytest.approx(x[100:, 3].mean(), abs=1e-9)


def test_a_known_class_of_one_row_is_left_out_and_the_others_keep_their_names():
    x = np.r_[two_groups(), [[50.5, 1.5, 2.5]]]
    write_table("t.csv", ["kind", *"abc"], ["ash"] * 100 + ["oak"] * 100 + ["elm"], x)
    shared = Result("gmm-fit --known kind --covariance diag --model-only t.csv | tee model.h5")
    assert shared("model/0/classes") == ["ash", "oak"] and '"elm"' in shared.log
    predictions = Result("latent-apply -m model.h5 t.csv")("rows/prediction")
    assert predictions[:200] == ["ash"] * 100 + ["oak"] * 100


def test_the_noise_box_holds_the_rows_and_none_of_their_values():
    x = np.r_[two_groups(), np.random.default_rng(1).uniform(0, 50, (20, 3))]
    usual = Result(f"gmm-fit -k 2 --noise {save(x)}")
    shared = Result("gmm-fit -k 2 --noise --model-only x.npy | tee model.h5")
    assert holds_any(usual, x) and not holds_any(shared, x)
    low, high = shared.stage["noise/low"][:], shared.stage["noise/high"][:]
    assert (low < x).all() and (x < high).all() and (high - low < 1.3 * np.ptp(x, 0)).all()
    again = Result("latent-apply -m model.h5 x.npy")
    assert (again("rows/cluster") == usual("rows/cluster")).mean() > 0.98


def test_the_anomaly_scale_has_no_rows_score_and_still_ranks():
    sh(f"gmm-fit -k 1 --covariance full --model-only {save(blobs([5], each=300)[0])} -o model.h5")
    result = Result("latent-apply -m model.h5 x.npy")
    scores = result("rows/log_likelihood")
    assert not holds_any(Result("cat model.h5"), scores)
    assert_allclose(result("rows/anomaly"), np.argsort(np.argsort(-scores)) / 300, atol=0.02)


@pytest.mark.parametrize(
    "fit",
    [
        "vae-train --epochs 2 --model-only",
        "vade-cluster -k 2 --pretrain-epochs 2 --epochs 2 --model-only",
        "vae-train --epochs 2 | gmm-fit -k 2 --model-only",
    ],
)
def test_no_value_can_be_computed_from_the_clip_bounds(fit):
    def ends(file, group):
        lower, upper = (file[f"model/0/{group}/{name}"][:] for name in ("lower", "upper"))
        return np.array([11 * lower + 10 * upper, 10 * lower + 11 * upper]) / 21

    x = two_groups()
    usual = Result(f"cat {save(x)} | {fit.replace('--model-only', '')} | tee all.h5")
    shared = Result(f"cat x.npy | {fit} | tee model.h5")
    for group in ("input_scaling", "target_scaling"):
        assert np.isclose(ends(usual, group)[:, None], x, rtol=1e-9).any(1).all()
        assert not np.isclose(ends(shared, group)[:, None], x, rtol=1e-9).any()
    again = Result("latent-apply -m model.h5 x.npy")
    assert_array_equal(again("embedding"), usual("embedding"))


def test_a_shared_chain_still_knows_the_embedding_of_its_first_stage():
    sh("vae-train --epochs 9 iris.csv | tee vae.h5 | gmm-fit -k 2 --model-only -o model.h5")
    assert_array_equal(
        Result("latent-apply -m model.h5 vae.h5")("rows/cluster"),
        Result("latent-apply -m model.h5 iris.csv")("rows/cluster"),
    )


def test_a_vade_cluster_of_one_row_is_left_out():
    sh(f"vade-cluster -k 3 --pretrain-epochs 30 --epochs 2 {save(two_groups())} -o vade.h5")
    with h5py.File("vade.h5", "r+") as file:
        del file["model/0"].attrs["checksum"]
        file["model/0/weights"][:] = [0.6, 0.005, 0.395]
        means = file["model/0/means"][:]
    shared = Result("latent-apply -m vade.h5 x.npy | gmm-fit -k 1 --model-only | tee model.h5")
    assert_array_equal(shared("model/0/means"), means[[0, 2]])
    assert set(Result("latent-apply -m model.h5 x.npy")("rows/previous_cluster")) <= {0, 1}


@pytest.mark.parametrize("recipe", ["", "--recipe paper --hidden 8 --latent 4 --epochs 2"])
def test_a_zero_shot_model_is_trained_without_classes_of_a_row_or_two(recipe):
    zoo = Zoo()
    zoo.draw("seen.csv", seen=6, unseen=[1, 2, 0, 0, 0, 0])
    shared = Result(f"{ZSL} {recipe} --model-only seen.csv | tee model.h5")
    assert '"kind 24", "kind 25"' in shared.log
    sh(f"head -n -3 seen.csv | {ZSL} {recipe} --model-only -o without.h5")
    assert differences("model.h5", "without.h5") == ["history"]


def test_a_zero_shot_model_keeps_no_row_or_two_from_a_few_shot_or_transductive_update():
    zoo = Zoo(noise=0.3)
    zoo.draw("seen.csv", seen=10)
    few, _ = zoo.draw("few.csv", unseen=[1, 8, 0, 0, 0, 0])

    def nearest_mean(command):
        stage = Result(command).stage
        return np.abs(decode(stage, stage["prior/statistics/mean"][:]) - few[0]).max(1).min()

    sh(f"{ZSL} seen.csv -o model.h5")
    for command in [
        "zsl-train --from model.h5 few.csv",
        f"{ZSL} --unlabeled few.csv --unlabeled-classes unseen seen.csv",
    ]:
        assert nearest_mean(command) < 0.05 < 0.5 < nearest_mean(f"{command} --model-only")
    sh("zsl-train --from model.h5 few.csv -o taught.h5")
    refused("zsl-train --from taught.h5 --model-only seen.csv", '"kind 24"')


def test_the_history_quotes_no_condition():
    shared = Result("latent-select --where Species!=setosa iris.csv | gmm-fit -k 2 --model-only")
    assert "setosa" not in str(shared("history")) and "gmm-fit" in shared("history")[-1]


def test_too_few_rows_for_any_model_are_refused():
    save(two_groups()[:2])
    refused("gmm-fit -k 1 --covariance diag --model-only x.npy", "--model-only")
    refused("vae-train --epochs 1 --model-only x.npy", "--model-only")
    refused("gmm-fit -k 2 --max-iter 0 --model-only iris.csv", "--max-iter 0", status=2)
    Zoo().draw("seen.csv", seen=2)
    refused(f"{ZSL} --model-only seen.csv", "--model-only")


def test_checkpoints_threads_and_ranks_leave_out_the_same_rows():
    x = np.r_[blobs([[0, 0], [9, 9]], each=9_000)[0], [[9e4, 7e4]]]
    fit = f"gmm-fit -k 3 --restarts 4 {save(x)}"
    sh(f"{fit} --model-only --threads 1 -o model.h5")
    assert report("latent-info model.h5")["withheld_rows"] == 1
    sh(f"{fit} --checkpoint run.ckpt -o all.h5")
    others = [f"{fit} --checkpoint run.ckpt --threads 2"]
    for command in others + [f"{MPIRUN} -n 2 {fit} --mpi"] * bool(MPIRUN):
        Path("again.h5").unlink(missing_ok=True)
        sh(f"{command} --model-only -o again.h5")
        assert set(differences("model.h5", "again.h5")) <= {"history"}
