"""Networks on tables with missing values and with columns of several types."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from toolkit import Result, Zoo, blobs, report, save, sh


def customers(rows=1500, seed=0):
    """One factor drives a category, a flag, a skewed amount with exact zeros, and a whole age."""
    random = np.random.default_rng(seed)
    wealth, noise = random.normal(size=rows), random.normal(size=(5, rows))
    return pd.DataFrame(
        {
            "plan": np.array(["basic", "plus", "top"])[np.digitize(wealth, [-0.3, 0.8])],
            "owner": (wealth + 0.3 * noise[0] > 0).astype(int),
            "spent": (np.exp(4 + wealth + 0.3 * noise[1]) * (wealth > -0.5)).round(2),
            "age": (45 + 8 * wealth + 2 * noise[2]).round().astype(int),
            "score": (wealth + 0.2 * noise[3]).round(3),
            "other": noise[4].round(3),
        }
    )


def exported(command):
    return pd.read_csv(io.BytesIO(sh(f"{command} | latent-export")))


def low_rank(rows, columns, seed=0):
    weights = np.random.default_rng(9).normal(size=(2, columns))
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, 2)) @ weights + 0.2 * random.normal(size=(rows, columns))


def with_missing(x, share):
    return np.where(np.random.default_rng(1).random(x.shape) < share, np.nan, x)


def test_drawn_rows_are_like_the_table():
    table = customers()
    table.to_csv("t.csv", index=False)
    drawn = exported("vae-train --categorical plan t.csv | latent-sample -n 3000")
    assert set(drawn.plan) == set(table.plan) and set(drawn.owner) == {0, 1}
    assert (drawn.age == drawn.age.round()).all() and (drawn.spent == drawn.spent.round(2)).all()
    assert drawn.spent.between(0, table.spent.max()).all()
    assert (drawn.spent == 0).mean() == pytest.approx((table.spent == 0).mean(), abs=0.06)
    assert drawn.spent[drawn.plan == "top"].median() == pytest.approx(
        table.spent[table.plan == "top"].median(), rel=0.3
    )
    assert drawn.merge(table).empty


def test_numbers_and_categories_are_imputed_and_the_rest_is_kept():
    table = customers()
    holes = np.random.default_rng(1).random(table.shape) < 0.15
    table.mask(holes).to_csv("t.csv", index=False)
    filled = exported("vae-train --categorical plan t.csv | latent-apply --impute t.csv")
    filled = filled[list(table)]
    assert not filled.isna().any().any() and (filled == table).to_numpy()[~holes].all()
    assert (filled.plan == table.plan)[holes[:, 0]].mean() > 0.8
    assert (filled.age - table.age)[holes[:, 3]].std() < 0.5 * table.age.std()


@pytest.mark.parametrize("columns", [12, 100])
@pytest.mark.parametrize("trained_share", [0, 0.3])
def test_imputation_is_near_the_noise_whether_or_not_training_had_missing_values(
    columns, trained_share
):
    save(with_missing(low_rank(1000, columns), trained_share), "train.npy")
    x = low_rank(500, columns, seed=1)
    holed = with_missing(x, 0.3)
    result = Result(f"vae-train train.npy | latent-apply --impute {save(holed)}")
    assert (result("data") - x)[np.isnan(holed)].std() < 0.33  # the noise is 0.2, a column 1.4
    assert np.mean(result("rows/anomaly") > 0.99) < 0.05


def test_clusters_are_found_despite_missing_values():
    x, labels = blobs(4 * np.random.default_rng(0).normal(size=(3, 12)), each=200)
    found = Result(f"vade-cluster -k 3 {save(with_missing(x, 0.2))}")("rows/cluster")
    assert adjusted_rand_score(labels, found) > 0.95


def test_the_decomposition_takes_missing_values():
    save(with_missing(low_rank(400, 8), 0.2))
    elbo = Result("vae-train --epochs 30 x.npy | tee model.h5").stage.attrs["elbo"]
    assert report("elbo-decompose -m model.h5 x.npy")["elbo"] == pytest.approx(elbo, abs=0.3)


def test_zero_shot_learning_takes_missing_values():
    zoo = Zoo()
    accuracies = []
    for share in (0, 0.05):
        for name, sizes in [("seen.csv", {"seen": 30}), ("test.csv", {"unseen": 60})]:
            zoo.draw(name, **sizes)
            table = pd.read_csv(name, index_col="label")
            table[:] = with_missing(table.to_numpy(), share)
            table.to_csv(name)
        train = "zsl-train --attributes classes.csv seen.csv"
        scores = report(f"{train} | zsl-predict --candidates unseen test.csv | latent-score")
        accuracies.append(scores["accuracy"])
    assert accuracies[1] > accuracies[0] - 0.1 > 0.4


def test_a_small_group_that_the_network_has_learnt_still_ranks_high():
    x = low_rank(2000, 10)
    x[:40] += 2 * np.random.default_rng(2).normal(size=10)
    anomaly = Result(f"vae-train {save(x)}")("rows/anomaly")
    assert roc_auc_score(np.arange(2000) < 40, anomaly) > 0.95
