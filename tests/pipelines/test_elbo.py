"""elbo-decompose, against quadrature, closed forms and a plain reference."""

import h5py
import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm, sem
from toolkit import Result, Zoo, attempt, blobs, refused, report, save, sh

random = np.random.default_rng
PARTS = ["mutual_information", "total_correlation", "within_group_correlation", "dimension_kl"]


def agree(found, expected, slack=1e-4):
    """Each term is within four of its own standard errors, and those are small."""
    for key, value in expected.items():
        error = found[f"{key}_standard_error"]
        assert abs(found[key] - value) <= 4 * error + slack and error < 0.03, (
            key,
            found[key],
            value,
        )


def posteriors(mean, log_variance):
    np.savez("p.npz", mu=mean, logvar=log_variance)
    return "latent-import --embedding p.npz:mu --logvar p.npz:logvar | elbo-decompose"


def linear_model(x, likelihood, encoder, decoder, noise=None):
    """Writes model.h5 with these layers, each as weights and bias, and with no scaling."""
    units = len(decoder[0])
    train = f"vae-train --epochs 1 --hidden 1 --latent {units} --likelihood {likelihood}"
    sh(f"{train} {save(x)} -o model.h5")
    with h5py.File("model.h5", "r+") as file:
        stage = file["model/0"]
        del stage.attrs["checksum"], stage["hidden"], stage["encoder"], stage["decoder"]
        stage["hidden"] = np.zeros(0, int)
        for name, (weights, bias) in {"encoder": encoder, "decoder": decoder}.items():
            stage[f"{name}/0/weights"], stage[f"{name}/0/bias"] = weights, bias
            stage[f"{name}/layers"] = [f"dense:{len(bias)}"]
        for scaling in ("input_scaling", "target_scaling"):
            stage[f"{scaling}/centre"][:], stage[f"{scaling}/scale"][:] = 0, 1
        if noise:
            stage["likelihood/variance_floor"][:], stage["likelihood/noise"][:] = noise, -4


def unsquashed(log_variance):
    return log_variance / np.sqrt(1 - (log_variance / 20) ** 2)


def reference(mean, log_variance, groups, prior=None, draws=60_000):
    """The four parts by plain Monte Carlo. `prior` is weights, means and variances."""
    rows = np.arange(draws) % len(mean)
    z = random(0).normal(mean[rows], np.exp(log_variance[rows] / 2))
    weights, centres, variances = prior or ([1], mean[:1] * 0, mean[:1] * 0 + 1)
    q = norm.logpdf(z[:, None], mean, np.exp(log_variance / 2))
    p = norm.logpdf(z[:, None], centres, np.sqrt(variances))

    def ratio(units):
        aggregate = logsumexp(q[:, :, units].sum(2), 1) - np.log(len(mean))
        return (aggregate - logsumexp(p[:, :, units].sum(2), 1, b=weights)).mean()

    kl = (q[np.arange(draws), rows].sum(1) - logsumexp(p.sum(2), 1, b=weights)).mean()
    whole, grouped = ratio(sum(groups, [])), sum(map(ratio, groups))
    single = [ratio([unit]) for unit in range(mean.shape[1])]
    values = [kl - whole, whole - grouped, grouped - sum(single), sum(single)]
    return dict(zip(PARTS, values, strict=True)) | {"kl": kl, "marginal_kl/z2": single[1]}


def test_four_binary_rows_whose_terms_are_known_by_quadrature():
    x = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]])
    mean = [[-1, -1], [-0.5, 1], [1, -0.5], [1, 1]]
    variance = [[0.25, 0.25], [0.5, 0.25], [0.25, 0.5], [0.5, 0.5]]
    layer = np.linalg.solve(np.c_[x, np.ones(4)], np.c_[mean, unsquashed(np.log(variance))])
    linear_model(x, "bernoulli", (layer[:3], layer[3]), ([[2.0, 0, 1], [0, 2, 1]], [0.0, 0, 1]))
    found = report("elbo-decompose -m model.h5 x.npy --samples 1e5 --importance-samples 1e6")
    expected = {
        "reconstruction": -0.787131,
        "kl": 1.227221,
        "elbo": -2.014352,
        "log_likelihood": -1.763061,
        "identifiability": 0.975930,
        "data_kl": 0.376766,
        "mutual_information": 1.004486,
        "marginal_kl": 0.222735,
        "total_correlation": 0.066396,
        "within_group_correlation": 0,
        "dimension_kl": 0.156339,
        "log_n": np.log(4),
        "saturated": 0,
        "active_units": 2,
    }
    agree(found, expected, 1e-3)
    twice = report(f"elbo-decompose -m model.h5 {save(np.r_[x, x])} --importance-samples 1e5")
    agree(twice, expected | {"log_n": np.log(8), "row_entropy": np.log(4)}, 5e-3)


def test_a_linear_gaussian_model_with_closed_forms():
    loadings = random(0).normal(size=(3, 5)) / 2
    covariance = loadings.T @ loadings + np.eye(5)
    x = random(1).normal(size=(20_000, 5))
    x = (x - x.mean(0)) @ np.linalg.inv(np.linalg.cholesky(np.cov(x.T, bias=True))).T
    x = x @ np.linalg.cholesky(covariance).T  # now with exactly the model's moments
    encoder, variance = 1.2 * np.linalg.solve(covariance, loadings.T), np.array([0.7, 0.6, 0.8])
    bias = np.r_[0, 0, 0, unsquashed(np.log(variance))]
    linear_model(x, "gaussian", (np.c_[encoder, 0 * encoder], bias), (loadings, np.zeros(5)), 1)

    aggregate = encoder.T @ covariance @ encoder + np.diag(variance)
    spread, volume = aggregate.diagonal(), np.linalg.slogdet(aggregate)[1]
    pair = np.linalg.slogdet(aggregate[:2, :2])[1]
    squared_error = ((x - x @ encoder @ loadings) ** 2).sum(1).mean() + variance @ (
        loadings**2
    ).sum(1)
    reconstruction = -(squared_error + 5 * np.log(2 * np.pi)) / 2
    log_likelihood = multivariate_normal(cov=covariance).logpdf(x).mean()
    found = report("elbo-decompose -m model.h5 x.npy --groups 2,1 --per-dimension --samples 4e4")
    expected = {
        "reconstruction": reconstruction,
        "kl": (spread - 1 - np.log(variance)).sum() / 2,
        "log_likelihood": log_likelihood,
        "identifiability": reconstruction - log_likelihood,
        "data_kl": -log_likelihood - np.log(20_000),
        "mutual_information": (volume - np.log(variance).sum()) / 2,
        "total_correlation": (pair + np.log(spread[2]) - volume) / 2,
        "within_group_correlation": (np.log(spread[:2]).sum() - pair) / 2,
        "dimension_kl": (spread - 1 - np.log(spread)).sum() / 2,
        "kl/z2": (spread[1] - 1 - np.log(variance[1])) / 2,
        "mutual_information/z2": np.log(spread[1] / variance[1]) / 2,
        "marginal_kl/z2": (spread[1] - 1 - np.log(spread[1])) / 2,
    }
    agree(found, expected, 2e-3)
    assert found["data_kl"] < 0 and 300 < found["effective_samples"] < 1000
    assert sum(found[key] for key in PARTS) == pytest.approx(found["kl"])


def factor_model(x, loadings, name):
    """Writes a linear model whose q(z|x) is somewhat off. Gives each row's terms in closed form."""
    covariance = loadings.T @ loadings + np.eye(x.shape[1])
    encoder = 0.6 * np.linalg.solve(covariance, loadings.T)
    bias = np.r_[np.zeros(len(loadings)), np.full(len(loadings), unsquashed(np.log(0.8)))]
    decoder = (loadings, np.zeros(x.shape[1]))
    linear_model(x, "gaussian", (np.c_[encoder, 0 * encoder], bias), decoder, 1)
    sh(f"mv model.h5 {name}")
    reconstruction = norm.logpdf(x - x @ encoder @ loadings).sum(1) - 0.4 * (loadings**2).sum()
    kl = ((x @ encoder) ** 2 + 0.8 - 1 - np.log(0.8)).sum(1) / 2
    log_likelihood = multivariate_normal(cov=covariance).logpdf(x)
    return {
        "elbo": reconstruction - kl,
        "reconstruction": reconstruction,
        "kl": kl,
        "log_likelihood": log_likelihood,
        "identifiability": reconstruction - log_likelihood,
    }


def test_errors_over_rows_and_paired_differences_against_closed_forms():
    loadings = random(0).normal(size=(2, 5)) / 2
    x = random(1).normal(size=(200, 2)) @ loadings + random(2).normal(size=(200, 5))
    first, second = factor_model(x, loadings, "a.h5"), factor_model(x, loadings / 2, "b.h5")
    measure = "elbo-decompose --samples 4e4 --importance-samples 4000"
    a, b = report(f"cat x.npy | {measure} -m a.h5 -m b.h5")
    assert (a["file"], b["file"]) == ("a.h5", "b.h5")
    assert b | report(f"{measure} -m b.h5 x.npy") == b
    for key in first:
        paired = second[key] - first[key]
        assert b[f"{key}_row_error"] == pytest.approx(sem(second[key]), rel=0.05)
        assert b[f"{key}_difference"] == pytest.approx(b[key] - a[key])
        assert b[f"{key}_difference"] == pytest.approx(paired.mean(), abs=0.01)
        assert b[f"{key}_difference_row_error"] == pytest.approx(sem(paired), rel=0.1)
        assert a[f"{key}_difference"] == a[f"{key}_difference_row_error"] == 0
    assert "total_correlation_row_error" not in b
    assert "elbo_row_error" not in report(f"elbo-decompose -m a.h5 {save(x[:1], 'one.npy')}")


def test_row_errors_match_the_spread_between_test_sets_when_few_rows_are_weighed():
    loadings = random(0).normal(size=(2, 5))
    x = random(1).normal(size=(100, 200, 2)) @ loadings + random(2).normal(size=(100, 200, 5))
    factor_model(x.reshape(-1, 5), loadings, "a.h5")
    sets = " ".join(save(rows, f"set{i}.npy") for i, rows in enumerate(x))
    # With one seed the sets share their Monte Carlo noise, so that must be small.
    brief = "--samples 1000 --importance-rows 20 --importance-samples 200"
    runs = report(f"elbo-decompose {brief} -m a.h5 {sets}")
    for key in ("elbo", "kl", "log_likelihood", "identifiability"):
        claimed = np.sqrt(np.mean([run[f"{key}_row_error"] ** 2 for run in runs]))
        assert np.std([run[key] for run in runs]) == pytest.approx(claimed, rel=0.2)


def test_models_are_grouped_by_their_options_and_paired_only_if_they_are_comparable():
    train = "vae-train --epochs 2 --hidden 8"
    brief = "elbo-decompose --samples 50 --importance-samples 10"
    for units, seed in [(1, 1), (1, 2), (2, 1), (2, 2)]:
        sh(f"{train} --latent {units} --seed {seed} iris.csv -o m{units}{seed}.h5")
    models = f"{brief} -m m11.h5 -m m12.h5 -m m21.h5 -m m22.h5 iris.csv"
    rows, groups = report(models), report(f"{models} --group-by latent")
    assert [(row["latent"], row["seed"]) for row in rows] == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert groups[1]["elbo_mean"] == pytest.approx((rows[2]["elbo"] + rows[3]["elbo"]) / 2)
    assert not any("error" in key for key in groups[1])

    sh(f"cut -d, -f1-3 iris.csv | {train} -o narrow.h5")
    mixed = f"{brief} -m narrow.h5 -m m11.h5 iris.csv"
    assert b"differ in their columns" in attempt(mixed).stderr
    wide = report(mixed)[1]
    assert wide["elbo"] == rows[0]["elbo"] and "elbo_difference" not in wide
    zeros = save(random(0).normal(size=(200, 3)).clip(0))  # for `mixed`, 0 has a probability
    sh(f"for l in mixed gaussian; do {train} --likelihood $l {zeros} -o $l.h5; done")
    rows = report(f"{brief} -m mixed.h5 -m gaussian.h5 -m mixed.h5 {zeros}")
    assert [row.get("elbo_difference") for row in rows] == [0, None, 0]
    refused(f"{brief} -m m11.h5 -m mixed.h5 iris.csv", "-m mixed.h5", "iris.csv")
    refused(f"{models} iris.csv", "one INPUT", status=2)
    refused(f"{models} -o terms.h5", "text or JSON", status=2)


def test_posteriors_that_equal_the_prior_have_no_terms():
    found = report(posteriors(np.zeros((1000, 10)), np.zeros((1000, 10))))
    agree(found, dict.fromkeys([*PARTS, "kl", "saturated", "active_units"], 0))
    assert found["log_n"] == pytest.approx(np.log(1000))


@pytest.mark.parametrize("log_variance", [-8, -60])
def test_narrow_posteriors_saturate_and_say_so(log_variance):
    command = posteriors(random(0).normal(size=(300, 6)), np.full((300, 6), log_variance))
    found = report(command)
    assert found["saturated"] == 1 and found["total_correlation"] > 1
    assert found["mutual_information"] == pytest.approx(np.log(300), abs=1e-3)
    assert b"ceiling" in attempt(command).stderr and b"N(0, I)" in attempt(command).stderr


@pytest.mark.parametrize(("rows", "biased"), [(100, 1), (5000, 0)])
def test_too_few_rows_bias_the_correlation_before_they_saturate_it(rows, biased):
    # The population's q(z) is N(0, I), which has no correlation.
    mean = np.sqrt(0.8) * random(0).normal(size=(rows, 5))
    command = posteriors(mean, np.full_like(mean, np.log(0.2)))
    found = report(command)
    assert (found["saturated"], found["biased"]) == (0, biased)
    assert (found["total_correlation"] > 0.1) == biased
    assert (b"overstated" in attempt(command).stderr) == biased


def test_groups_against_a_plain_reference_with_calibrated_standard_errors():
    mean = random(0).normal(size=(40, 5)) @ random(1).normal(size=(5, 5)) / 2
    log_variance = random(2).normal(-1, 0.5, (40, 5))
    command = posteriors(mean, log_variance) + " --groups 2,1,2 --per-dimension"
    agree(report(command), reference(mean, log_variance, [[0, 1], [2], [3, 4]]), 0.015)
    runs = [report(f"{command} --samples 1000 --seed {seed}") for seed in range(20)]
    for key in PARTS:
        claimed = np.mean([run[f"{key}_standard_error"] for run in runs])
        assert 0.3 < np.std([run[key] for run in runs]) / claimed < 1.5
    assert sh(f"{command} --threads 1") == sh(f"{command} --threads 3")


def test_an_outlier_does_not_count_as_mutual_information_whether_it_is_drawn_or_not():
    mean = random(0).normal(size=(5000, 2))
    mean[0] = 50
    command = posteriors(mean, np.full((5000, 2), -2)) + " --samples 2000 --per-dimension --seed"
    for seed in range(8):
        found = report(f"{command} {seed}")
        assert found["mutual_information"] == pytest.approx(np.log(1 + np.e**2), abs=0.12)
        assert found["mutual_information/z1"] == pytest.approx(np.log(1 + np.e**2) / 2, abs=0.08)
        assert sum(found[key] for key in PARTS) == pytest.approx(found["kl"])


def test_log_variances_are_paired_with_their_own_means():
    sh("printf 'id,a,b\\nx,1,2\\ny,3,4\\n' > m.csv; printf 'id,b,a\\nx,6,5\\ny,8,7\\n' > v.csv")
    pair = "latent-import --embedding m.csv --logvar"
    assert Result(f"{pair} v.csv | tee both.h5")("embedding_logvar").tolist() == [[5, 6], [7, 8]]
    assert Result(f"{pair} both.h5")("embedding_logvar").tolist() == [[5, 6], [7, 8]]
    refused(f"{pair} <(tr xy yx < v.csv)", '"id"')


def test_a_mixture_prior_has_correlations_of_its_own():
    x = save(blobs([[0, 0, 0], [6, 6, 0]], each=20)[0])
    model = Result(f"vade-cluster -k 2 --pretrain-epochs 200 --epochs 50 {x} | tee model.h5")
    prior = [model.stage[name][:] for name in ("weights", "means", "covariances")]
    expected = reference(model("embedding"), model("embedding_logvar"), [[0, 1], [2]], prior)
    for inputs in ("model.h5", f"{x} < model.h5"):
        agree(report(f"elbo-decompose {inputs} --groups 2,1 --per-dimension"), expected, 0.02)


def test_the_prior_of_a_zero_shot_model_is_its_seen_classes():
    zoo = Zoo()
    rows, _ = zoo.draw("seen.csv", seen=30)
    found = report("zsl-train --attributes classes.csv seen.csv | elbo-decompose seen.csv")
    joint = norm.logpdf(rows[:, None], zoo.means[:24]).sum(2) - np.log(24)
    assert found["log_likelihood"] == pytest.approx(logsumexp(joint, 1).mean(), abs=0.8)
    assert found["saturated"] == 1


def test_a_categorical_latent_by_enumeration():
    x = (random(0).random((3, 20)) < 0.5)[np.arange(90) % 3] ^ (random(1).random((90, 20)) < 0.2)
    model = Result(f"vae-train --latent categorical:4 --epochs 30 {save(x)} | tee model.h5")
    probabilities = model("embedding").astype(float)
    aggregate = probabilities.mean(0)
    ones = Result("latent-sample -m model.h5 --traverse")("data").astype(float)
    fits = x @ np.log(ones).T + ~x @ np.log(1 - ones).T
    expected = {
        "reconstruction": (probabilities * fits).sum(1).mean(),
        "mutual_information": (probabilities * np.log(probabilities / aggregate)).sum(1).mean(),
        "dimension_kl": aggregate @ np.log(4 * aggregate),
        "marginal_kl/z1-z4": aggregate @ np.log(4 * aggregate),
        "total_correlation": 0,
        "log_likelihood": logsumexp(fits, 1).mean() - np.log(4),
    }
    agree(report("elbo-decompose -m model.h5 x.npy --per-dimension"), expected, 5e-3)
    refused("elbo-decompose model.h5 --groups 2,2", "categorical:4", status=2)


def test_every_way_to_give_the_model_and_every_format():
    sh("vae-train --epochs 30 iris.csv | tee vae.h5 | gmm-fit -k 2 -o both.h5")
    lines = sh("elbo-decompose iris.csv < vae.h5")
    assert lines == sh("elbo-decompose -m both.h5 < iris.csv")
    alone = sh("yes | elbo-decompose vae.h5 || true")
    assert alone == sh("elbo-decompose < both.h5") and b"elbo" not in alone
    assert set(alone.splitlines()) < set(lines.splitlines())
    fields = [line.split("\t") for line in lines.decode().splitlines()]
    table = Result("elbo-decompose -m vae.h5 iris.csv --format h5")
    assert table("rows/name") == [key for key, _, _ in fields]
    for (_, value, error), exact in zip(fields, table("data"), strict=True):
        assert [float(value), float(error)] == pytest.approx(exact, rel=1e-3, abs=exact[1] / 10)
    assert table("data")[0, 0] == pytest.approx(Result("cat vae.h5")("rows/elbo").mean(), abs=0.2)


def test_bad_models_inputs_and_options_are_refused():
    sh("vae-train --epochs 2 iris.csv -o vae.h5; gmm-fit -k 2 iris.csv -o gmm.h5")
    refused("elbo-decompose -m gmm.h5 iris.csv", "is a gmm")
    refused("elbo-decompose -m vae.h5 faithful.csv", "Sepal.Length")
    refused("elbo-decompose < iris.csv", "-m", status=2)
    refused("elbo-decompose vae.h5 --groups 2,3", "does not fit", status=2)
    refused("elbo-decompose vae.h5 --importance-samples 9", "cannot apply", status=2)
    posteriors(np.zeros((3, 2)), [[0, 0], [0, np.nan], [0, 0]])
    refused(
        "elbo-decompose <(latent-import -q --embedding p.npz:mu --logvar p.npz:logvar)", "row 2, z2"
    )
    refused("latent-import --embedding p.npz:mu --logvar faithful.csv", "272 x 2", "3 x 2")
    refused("latent-import --logvar p.npz:mu iris.csv", "--embedding", status=2)
    refused("latent-import --embedding p.npz:mu iris.csv", "INPUT", status=2)
