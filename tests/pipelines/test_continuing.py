"""Fits that continue --from a model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from toolkit import Result, Zoo, attempt, blobs, edit_stage, refused, save, sh

FITS = {
    "gmm-fit -k 2": "gmm-fit",
    "gmm-fit -k 2 --covariance full": "gmm-fit",
    "vae-train --epochs 5": "vae-train --epochs 5",
    "vade-cluster -k 2 --pretrain-epochs 2 --epochs 2": "vade-cluster --epochs 2",
}


def share_better(training, scores):
    return 1 - np.searchsorted(np.sort(training), scores, "right") / len(training)


@pytest.mark.parametrize("first", FITS)
def test_anomalies_are_ranks_among_the_new_rows(first):
    x = blobs([[0, 0], [6, 6]])[0]
    sh(f"{first} {save(x)} -o old.h5")
    result = Result(f"{FITS[first]} --from old.h5 {save(3 * x)}")
    scores = result("rows/adjusted_elbo" if "embedding" in result else "rows/log_likelihood")
    # A network's scale comes from only 20 rows, and an automatic fit's from another score.
    assert_allclose(result("rows/anomaly"), share_better(scores, scores), atol=0.25)


@pytest.mark.parametrize("recipe", ["", "--recipe paper --hidden 32 --latent 8 --epochs 30"])
@pytest.mark.parametrize("each", [1, 150])
def test_a_few_shot_update_ranks_anomalies_among_its_old_and_new_rows(recipe, each):
    zoo = Zoo()
    zoo.draw("seen.csv", seen=30)
    zoo.noise = 1.3
    zoo.draw("few.csv", unseen=each)
    sh(f"zsl-train --attributes classes.csv {recipe} seen.csv -o old.h5")
    sh("zsl-train --from old.h5 few.csv -o new.h5; tail -n +2 few.csv | cat seen.csv - > all.csv")
    result = Result("latent-apply -m new.h5 all.csv")
    scores = result("rows/elbo")
    # The paper's prior is replaced, so its old rows' scores can only be estimated.
    tolerance = 0.25 if recipe else 0.15
    assert_allclose(result("rows/anomaly"), share_better(scores, scores), atol=tolerance)


def test_an_asymmetric_covariance_is_refused():
    model = Result("gmm-fit -k 2 --covariance full iris.csv | tee model.h5")
    covariances = model.stage["covariances"][:]
    covariances[1, 0, 2] *= 1.01
    edit_stage("model.h5", covariances=covariances)
    refused("gmm-fit --from model.h5 iris.csv", "component 1", "not symmetric")
    refused("latent-apply -m model.h5 iris.csv", "component 1", "not symmetric")


@pytest.mark.parametrize("iterations", [1, 2, 3])
@pytest.mark.parametrize("kind", ["f8", "f4"])
def test_an_optimum_is_converged_after_any_iteration_and_another_start_is_not(iterations, kind):
    x = blobs([[0, 0], [2, 2], [0, 3]], each=300)[0].astype(kind)
    sh(f"gmm-fit -k 3 --covariance full {save(x)} -o model.h5")
    again = Result(f"gmm-fit --from model.h5 --max-iter {iterations} x.npy")
    assert again.stage.attrs["converged"] == 1 and "not converged" not in again.log
    moved = Result(f"gmm-fit --from model.h5 --max-iter {iterations} {save(x + 0.5)}")
    assert moved.stage.attrs["converged"] == 0 and "not converged" in moved.log


@pytest.mark.parametrize("rows", [[0], [0, 0], [0, 150], [0, 1, 150]], ids=str)
def test_a_row_or_two_give_a_model_or_a_message(rows):
    x = blobs([[0, 0, 0], [6, 6, 0]])[0]
    sh(f"gmm-fit -k 1 {save(x)} -o gmm.h5; vae-train --epochs 2 --hidden 8 x.npy -o vae.h5")
    save(x[rows])
    for fit in [
        "gmm-fit",
        "gmm-fit --from gmm.h5",
        "vae-train --epochs 2",
        "vae-train --epochs 2 --from vae.h5 --objective tcvae",
        "vade-cluster -k 1 --epochs 2 --pretrain-epochs 2",
        "vade-cluster -k 1 --epochs 2 --from vae.h5",
        "vade-cluster -k 2 --epochs 2 --from vae.h5",
        "vade-cluster -k 1 --epochs 2 --from vae.h5 --recipe paper",
    ]:
        done = attempt(f"{fit} -q x.npy -o out.h5")
        assert (done.returncode, done.stderr.count(b"\n")) in [(0, 0), (1, 1)], (fit, done.stderr)
        if done.returncode == 0:
            assert np.isfinite(Result("cat out.h5")("rows/anomaly")).all(), fit
    refused(f"vade-cluster --from vae.h5 -k 1 {save(x[:1])}", "only one row")
