"""The objectives of vae-train, structured latents, and the tools that judge them."""

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.metrics import mutual_info_score
from toolkit import ROOT, Result, Tissue, blobs, refused, report, save, sh

random = np.random.default_rng
PARTS = ["mutual_information", "total_correlation", "within_group_correlation", "dimension_kl"]
TRAIN = "vae-train --hidden 32 --epochs 40 --validation 0 x.npy"


@pytest.fixture
def table():
    """Four skewed factors that depend on each other, seen through twelve noisy columns."""
    z = random(0).exponential(size=(2000, 4))
    z[:, 1:] += z[:, :1]
    save(z @ random(1).normal(size=(4, 12)) + random(2).normal(size=(2000, 12)))


def terms(options):
    return report(f"{TRAIN} {options} | elbo-decompose")


@pytest.mark.parametrize(
    "option,part", zip(["mi", "tc", "group-tc", "dimension"], PARTS, strict=True)
)
def test_each_weight_lowers_its_own_term(table, option, part):
    free, pressed = (
        terms(f"--latent normal:2,normal:2 --{option}-weight {w}")[part] for w in (0, 5)
    )
    assert pressed < free / 2


@pytest.mark.parametrize(
    "options,size",
    [("", 128), ("--beta 4", 128), ("--objective tcvae", 512), ("--mi-weight 2", 512)],
)
def test_a_loss_that_estimates_the_aggregate_posterior_has_larger_batches(options, size):
    save(random(0).normal(size=(20_000, 3)))
    result = Result(f"vae-train --hidden 4 --epochs 1 {options} x.npy")
    assert result.stage["settings"].attrs["batch_size"] == size


def test_presets_are_only_weights(table):
    def embedding(options):
        return Result(f"vae-train --epochs 2 x.npy {options}")("embedding").tobytes()

    assert embedding("") == embedding("--objective tcvae --tc-weight 1")
    assert embedding("--objective beta") == embedding(
        "--mi-weight 4 --tc-weight 4 --dimension-weight 4"
    )
    assert embedding("--objective hfvae") == embedding(
        "--latent normal:10,categorical:10 --tc-weight 12 --group-tc-weight 4"
    )
    assert embedding("--beta 0") == embedding("--mi-weight 0 --tc-weight 0 --dimension-weight 0")
    assert terms("--reconstruction-weight 0")["kl"] < 0.01


def test_each_penalty_does_what_it_is_for(table):
    assert terms("--objective capacity --capacity 7")["kl"] == pytest.approx(7, abs=0.2)
    loose = "--beta 0.1 --latent 4"
    assert (
        terms(f"{loose} --objective factor")["total_correlation"]
        < terms(loose)["total_correlation"] * 0.7
    )
    for objective in ("info", "dip", "dip --dip-type 1"):
        result = Result(f"{TRAIN} {loose} --objective {objective}")
        noise = np.exp(result("embedding_logvar")).mean(0) * ("1" not in objective)
        assert np.abs(np.cov(result("embedding").T) + np.diag(noise) - np.eye(4)).max() < 0.2


def test_the_adversarial_autoencoder_brings_the_codes_to_the_prior(table):
    def distance(weight):
        """Of the codes' mean and covariance from those of N(0, I)."""
        options = f"--latent 2 --objective aae --discriminator 32,32 {weight}"
        result = Result(f"{TRAIN.replace('40', '100')} {options}")
        noise = np.diag(np.exp(result("embedding_logvar")).mean(0))
        covariance = np.cov(result("embedding").T) + noise
        return np.abs(np.r_[result("embedding").mean(0), (covariance - np.eye(2)).ravel()]).max()

    assert distance("") < 0.3 and distance("--adversarial-weight 0") > 1
    refused("vae-train --objective aae --latent categorical:3 x.npy", "categorical", status=2)


def test_an_anchor_takes_the_strongest_factor():
    factors = random(0).normal(size=(2000, 2))
    save(factors.repeat([9, 3], axis=1) + 0.3 * random(1).normal(size=(2000, 12)))
    for seed in range(3):
        codes = Result(f"{TRAIN} --latent 5 --anchors 1 --seed {seed}")("embedding")
        assert abs(np.corrcoef(codes[:, 0], factors[:, 0])[0, 1]) > 0.95
    refused("vae-train --latent 2 --anchors 2 x.npy", "must be fewer", status=2)
    refused("vae-train --anchors 1 --anchor-weight 2 x.npy", "--anchor-weight 2", status=2)
    refused("vae-train --anchors 1 --latent categorical:3,1 x.npy", "categorical", status=2)


def test_the_trace_has_every_term_and_agrees_with_the_full_sum(table):
    options = "--latent normal:2,normal:2 --beta 2"
    trace = Result(f"{TRAIN} {options}").stage["trace"]
    assert np.allclose(sum(trace[part][:] for part in PARTS), trace["kl"], atol=1e-4)
    exact = terms(options)
    for part in PARTS:
        assert len(trace[part]) == 40 and trace[part][-1] == pytest.approx(exact[part], abs=0.1)


def test_the_trace_bounds_its_own_bias():
    save(
        random(0).normal(size=(2000, 3)) @ random(1).normal(size=(3, 8))
        + random(2).normal(size=(2000, 8))
    )

    def traced(options):
        train = f"vae-train --hidden 32 --latent 3 --validation 0 {options} x.npy"
        trace = Result(f"{train} | tee model.h5").stage["trace"]
        return {key: trace[key][-1] for key in trace}, report("elbo-decompose model.h5")

    small, exact = traced("--batch-size 8 --epochs 10")
    assert small["total_correlation"] < -0.2 and exact["total_correlation"] > 0
    bias = small["mutual_information"] - exact["mutual_information"]
    assert bias < small["bias_bound"] < 3 * bias and not small["saturated"]
    large, exact = traced("--batch-size 256 --epochs 100")
    assert 0 < large["bias_bound"] < 0.2
    assert large["total_correlation"] == pytest.approx(exact["total_correlation"], abs=0.1)
    sharp, exact = traced("--beta 0.001 --epochs 40")
    assert sharp["saturated"] == exact["saturated"] == 1


def test_a_categorical_latent_finds_clusters_and_can_be_sampled():
    centres = 6 * random(0).normal(size=(3, 20))
    x, labels = blobs(centres)
    sh(f"latent-import {save(x)} --labels {save(labels, 'y.npy')} -o x.h5")
    result = Result("vae-train --latent categorical:6,1 --epochs 200 x.h5 | tee model.h5")
    assert (result("rows/cluster") == result("embedding")[:, :6].argmax(1)).all()
    assert np.allclose(np.exp(result("embedding_logvar")[:, :6]).sum(1), 1)
    sh("vae-train --latent categorical:6 --epochs 200 x.h5 -o model.h5")
    cluster = Result("cat model.h5")("rows/cluster")
    assert mutual_info_score(labels, cluster) > 0.95 * np.log(3)
    drawn = Result(f"latent-sample -m model.h5 --cluster {cluster[0]} -n 500")
    assert np.abs(drawn("data").mean(0) - centres[0]).max() < 1
    assert set(Result("latent-sample -m model.h5")("rows/cluster")) == set(range(6))
    refused("vade-cluster -k 2 --from model.h5 x.h5", "categorical")


def decoded(model, z):
    decoder, scaling = model["decoder"], model["target_scaling"]
    hidden = np.maximum(z @ decoder["0/weights"][:] + decoder["0/bias"], 0)
    outputs = hidden @ decoder["1/weights"][:] + decoder["1/bias"]
    return outputs * scaling["scale"] + scaling["centre"]


def test_a_traversal_moves_one_latent_at_a_time():
    model = Result(
        "vae-train --latent 2,categorical:3 --hidden 8 --epochs 9 iris.csv | tee model.h5"
    ).stage
    walk = Result("latent-sample -m model.h5 --traverse --all-units --steps 3 --cluster 1")
    assert walk("rows/latent") == ["z1"] * 3 + ["z2"] * 3 + ["z3-z5"] * 3
    assert list(walk("rows/value")) == [-3, 0, 3, -3, 0, 3, 0, 1, 2]
    z = np.tile([0.0, 0, 0, 1, 0], (9, 1))
    z[:3, 0], z[3:6, 1], z[6:, 2:] = [-3, 0, 3], [-3, 0, 3], np.eye(3)
    assert np.allclose(walk("data"), decoded(model, z), atol=1e-5)

    code = Result("cat model.h5")("embedding")[119]
    z[3:, 0], z[:3, 1], z[6:, 1], z[:6, 2:] = (
        code[0],
        code[1],
        code[1],
        np.eye(3)[code[2:].argmax()],
    )
    sh("gmm-fit -k 2 model.h5 -o both.h5")
    for source in (
        "model.h5 --from iris.csv",
        "model.h5 --from model.h5",
        "both.h5 --from - < iris.csv",
        "both.h5 --from model.h5",
    ):
        walk = Result(f"latent-sample --traverse --all-units --steps 3 --row 120 -m {source}")
        assert np.allclose(walk("data"), decoded(model, z), atol=1e-4)
    start = "latent-sample -m model.h5 --traverse --from"
    refused(f"{start} iris.csv --row 151", "150 rows", status=2)
    refused(f"{start} iris.csv --cluster 1", "with --from", status=2)
    refused(f"{start} faithful.csv", "Sepal.Length")
    refused(f"{start} <(vae-train -q --epochs 1 --latent 5 iris.csv)", "Sepal.Length")
    refused(f"{start} {save([[1, 2, 3, 4], [np.nan] * 4])} --row 2", "row 2 is empty")


def test_a_traversal_leaves_out_the_idle_units_unless_all_are():
    z = random(0).normal(size=(600, 2))
    save(z @ random(1).normal(size=(2, 12)) + 0.5 * random(2).normal(size=(600, 12)))
    train = "vae-train --latent 6 --hidden 32 --epochs 100 x.npy"
    variances = Result(f"{train} | tee model.h5")("embedding").var(0)
    active = [f"z{j + 1}" for j in np.flatnonzero(variances > 0.01)]
    some, every = (Result(f"latent-sample -m model.h5 --traverse {o}") for o in ("", "--all-units"))
    assert len(active) == 2 and some("rows/latent")[::9] == active and "--all-units" in some.log
    assert np.allclose(some("data"), every("data")[np.isin(every("rows/latent"), active)])
    none = Result(f"{train} --beta 100 | latent-sample --traverse")
    assert len(none("data")) == len(every("data")) == 6 * 9 and "every latent unit" in none.log


def test_a_traversal_from_a_row_keeps_its_covariates():
    Tissue(20).write("cells.h5", "ab", 50)
    sh("vae-train --covariates batch --latent 2 --hidden 8 --epochs 20 cells.h5 -o model.h5")
    start = "latent-sample -m model.h5 --traverse --row 70 --from cells.h5"
    own, at_a, at_b = (
        Result(f"{start} {at}")("data") for at in ("", "--at batch=a", "--at batch=b")
    )
    assert (own == at_b).all() and not np.allclose(own, at_a)


def test_sprites_are_what_their_factors_say():
    sprites = Result("latent-synth sprites")
    images = sprites("data").reshape(-1, 32, 32) / 255
    assert len(np.unique(sprites("data"), axis=0)) == 46_080
    areas = {"square": 1.4**2, "ellipse": 0.6 * np.pi, "triangle": 3 * np.sqrt(3) / 4}
    expected = (
        np.array([areas[shape] for shape in sprites("rows/shape")])
        * (0.3 * sprites("rows/scale")) ** 2
    )
    assert np.allclose(images.mean((1, 2)), expected, rtol=0.08)
    for name, profile in {"x": images.sum(1), "y": images.sum(2)}.items():
        assert np.allclose(
            profile @ (np.arange(32) + 0.5) / 32 / profile.sum(1),
            sprites(f"rows/{name}"),
            atol=0.01,
        )
    ellipses = (np.array(sprites("rows/shape")) == "ellipse") & (sprites("rows/scale") == 1)
    grid = (np.arange(32) + 0.5) / 32
    places = (
        grid
        - sprites("rows/x")[ellipses, None, None]
        - 1j * (grid[:, None] - sprites("rows/y")[ellipses, None, None])
    )
    angles = np.angle((images[ellipses] * places**2).sum((1, 2)), deg=True) / 2
    assert np.allclose(angles, sprites("rows/angle")[ellipses], atol=1)


def test_scores_of_codes_that_are_and_are_not_disentangled():
    factors = random(0).integers(0, 5, (5000, 3))
    lists = f"--rows a={save(factors[:, 0], 'a.npy')} --rows b={save(factors[:, 1], 'b.npy')}"
    lists += f" --rows c={save(np.array(list('vwxyz'))[factors[:, 2]], 'c.npy')}"

    def scores(codes, names="a,b,c"):
        return report(
            f"latent-import --embedding {save(codes)} {lists} | latent-score --factors {names}"
        )

    perfect = scores(np.c_[factors, np.zeros(5000)])
    assert perfect["mig"] > 0.99 and perfect["factor_vae_score"] == 1
    assert perfect["sap"] == pytest.approx((1 + 1 + 0.8) / 3, abs=0.01)
    doubled = scores(np.c_[factors, factors])
    assert doubled["mig"] == doubled["sap"] == 0
    assert scores(random(1).normal(size=(5000, 3)))["factor_vae_score"] < 0.42

    codes = factors @ random(2).normal(size=(3, 4)) + random(3).normal(size=(5000, 4))
    bins = [np.digitize(code, np.histogram_bin_edges(code, 20)[:-1]) for code in codes.T]
    information = np.sort(
        [[mutual_info_score(f, b) / mutual_info_score(f, f) for b in bins] for f in factors.T[:2]]
    )
    squares = np.sort(np.corrcoef(factors.T[:2], codes.T)[:2, 2:] ** 2)
    mixed = scores(codes, "a,b")
    assert mixed["mig"] == pytest.approx((information[:, -1] - information[:, -2]).mean())
    assert mixed["sap"] == pytest.approx((squares[:, -1] - squares[:, -2]).mean())
    refused("latent-score --factors colour iris.csv", '"colour"', "Species")


def factor_scores(codes, **factors):
    lists = " ".join(f"--rows {name}={save(v, name + '.npy')}" for name, v in factors.items())
    sh(f"latent-import --embedding {save(codes)} {lists} -o codes.h5")
    return report(f"latent-score --factors {','.join(factors)} codes.h5")


def test_dci_of_codes_whose_importances_are_known():
    def dci(codes):
        found = factor_scores(codes, a=a, b=b)
        keys = ["disentanglement", "completeness", "informativeness"]
        return pytest.approx([found.get(f"dci_{key}") for key in keys], abs=0.02)

    a, b, noise = random(0).normal(size=(3, 3000))
    assert dci(np.c_[np.exp(b), noise, -a]) == [1, 1, 1]
    assert dci(np.c_[a, b, -a, 2 * b]) == [1, 1 - np.log(2) / np.log(4), 1]
    assert dci(np.c_[a + b, a - b]) == [0, 0, 0.99]
    assert dci(np.zeros((3000, 2))) == [0, 0, 0]
    assert dci(np.c_[a + b]) == [0, None, 0.49]

    # Independent terms of a sum matter as their variances do.
    found = factor_scores(np.c_[a, b, noise], sum=2 * a + b)
    assert found["dci_importance/sum"] == pytest.approx([0.8, 0.2, 0], abs=0.02)
    assert found["dci_completeness"] == pytest.approx(1 - entropy([0.8, 0.2], base=3), abs=0.03)
    assert "dci_disentanglement" not in found
    assert factor_scores(np.c_[a, b][:90], f=noise[:90])["dci_informativeness"] < 0.1
    assert factor_scores(np.c_[a, b], f=1e300 * a)["dci_informativeness"] > 0.99
    assert factor_scores(np.eye(2), f=[0, 1], g=["x", "y"])["dci_disentanglement"] == 0


def test_dci_agrees_with_the_gradient_boosting_of_scikit_learn():
    angle, size, noise = random(0).uniform(-3, 3, (3, 3000))
    kind = random(1).integers(0, 2, 3000)
    codes = np.c_[np.sin(angle), np.cos(angle), size + angle / 2, 2 * kind + size / 3, noise]
    codes += 0.2 * random(2).normal(size=codes.shape)
    factors = {"angle": angle, "size": size, "kind": np.array(["x", "y"])[kind]}
    found = factor_scores(codes, **factors)
    for name, values in factors.items():
        peer = GradientBoostingClassifier if name == "kind" else GradientBoostingRegressor
        fit = peer(random_state=0).fit(codes[:2000], values[:2000])
        assert found[f"dci_importance/{name}"] == pytest.approx(fit.feature_importances_, abs=0.04)
        expected = fit.score(codes[2000:], values[2000:])
        assert found[f"dci_informativeness/{name}"] == pytest.approx(expected, abs=0.04)
    shares = np.array([found[f"dci_importance/{name}"] for name in factors])
    weights = shares.sum(0) / shares.sum()
    assert found["dci_disentanglement"] == pytest.approx(weights @ (1 - entropy(shares, base=3)))
    assert found["dci_completeness"] == pytest.approx(1 - entropy(shares.T, base=5).mean())
    again = "latent-score --factors angle,size,kind codes.h5"
    assert sh(f"{again} --threads 1") == sh(f"{again} --threads 3") != sh(f"{again} --seed 1")


def test_the_history_repeats_the_run():
    for options in (
        "--beta 0",
        "--objective hfvae",
        "--objective dip --latent 1",
        "--objective factor",
        "--objective aae",
        "--anchors 1",
    ):
        first = Result(f"vae-train --epochs 2 {options} iris.csv")
        assert Result(first("history")[-1]).stage.attrs["checksum"] == first.stage.attrs["checksum"]


def test_the_example_drops_each_term():
    lines = sh(f"{ROOT}/share/examples/drop-terms iris.csv --epochs 100").decode().splitlines()
    table = {
        line.split()[0]: dict(zip(lines[0].split()[1:], map(float, line.split()[1:]), strict=True))
        for line in lines[1:]
    }
    assert list(table) == ["nothing", "reconstruction", "mi", "tc", "group-tc", "dimension"]
    assert table["reconstruction"]["mi"] < 0.1 < table["nothing"]["mi"] < table["mi"]["mi"]


def test_the_parts_of_a_large_table_are_traced_on_some_rows_and_still_add_up():
    sh("latent-synth blobs -q -n 40000 -d 6 -k 4 -o large.h5")
    train = "vae-train --hidden 16 --latent 3 --epochs 3 --validation 0 --batch-size 128 large.h5"
    some, every = (Result(f"{train} --mi-weight {weight}") for weight in (1, 1.00001))

    def last(result, name):
        return result.stage[f"trace/{name}"][-1]

    assert sum(last(some, part) for part in PARTS) == pytest.approx(last(some, "kl"), rel=1e-5)
    for part in PARTS:
        assert last(some, part) == pytest.approx(last(every, part), abs=0.05)
