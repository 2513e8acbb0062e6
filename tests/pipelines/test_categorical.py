"""--categorical: from the user's table to the model, and back."""

import io
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from toolkit import Result, attempt, blobs, edit_stage, refused, report, sh, write_table

FEATURES = ["spend", "plan", "visits", "paid", "zip"]
FIT = "gmm-fit -k 1 --categorical all,zip"


def customers(rows=60):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "customer_id": [f"c{i}" for i in range(rows)],
            "spend": random.normal(20, 3, rows).round(2),
            "plan": random.choice(["free", "gold, yearly", "2"], rows),
            "visits": random.integers(1, 9, rows) * 100_000,
            "paid": random.random(rows) < 0.5,
            "zip": random.choice([9, 10, 300], rows),
            "remark": [f"note {i % 50}" for i in range(rows)],
            "class": random.choice(["a", "b"], rows),
        }
    )


@pytest.fixture(autouse=True)
def january():
    customers().to_csv("jan.csv", index=False)


def table(command):
    return pd.read_csv(io.BytesIO(sh(command)))


def columns(command):
    return Result(command).stage["columns"].asstr()[:].tolist()


def test_all_takes_text_that_recurs_and_is_no_id_label_or_result():
    result = Result(f"{FIT} jan.csv")
    assert result("model/0/columns") == FEATURES
    assert result("model/0/categorical_columns") == ["paid", "plan", "zip"]
    levels = ["False", "True", "2", "free", "gold, yearly", "9", "10", "300"]
    assert result("model/0/levels") == levels and "--categorical all,zip" in result("history")[0]
    assert "set aside: customer_id, remark, label" in result.log
    known = "gmm-fit -k 2 --categorical all --known paid jan.csv"
    sh(f"{known} | latent-export --into jan.csv -o again.csv")
    assert columns(f"{FIT} again.csv") == FEATURES and "paid" not in columns(known)


def test_text_stays_out_unless_it_is_named_or_all_there_is():
    result = Result("gmm-fit -k 1 jan.csv")
    assert result("model/0/columns") == ["spend", "visits", "zip"]
    assert "plan, paid are not used" in result.log and "with --categorical" in result.log
    assert columns("gmm-fit -k 1 --categorical 3 jan.csv") == ["spend", "plan", "visits", "zip"]
    assert columns("cut -d, -f1,2 jan.csv | gmm-fit -k 1 --categorical all") == ["spend"]


def test_a_table_of_texts_points_to_the_tool_that_embeds_them():
    texts = pd.DataFrame({"id": list("abcd"), "review": ["so good", "so bad", "fine", "not sure"]})
    texts.to_csv("texts.csv", index=False)
    refused("gmm-fit texts.csv", "no column of numbers", "latent-embed --text")
    texts.assign(shop=list("xxyy")).to_csv("shops.csv", index=False)
    assert "texts in review are not used; latent-embed --text" in Result("gmm-fit shops.csv").log
    assert "latent-embed" not in Result(f"{FIT} jan.csv").log
    pd.DataFrame({"id": [1, 2, 3], "label": list("aba")}).to_csv("labels.csv", index=False)
    message = attempt("gmm-fit labels.csv").stderr.decode()
    assert "no column of numbers" in message and "latent-embed" not in message


def test_what_cannot_be_categorical_is_refused():
    refused("gmm-fit --categorical plam jan.csv", '"plam"', "plan")
    refused("gmm-fit --categorical zip --weights zip jan.csv", "two roles", status=2)
    refused(f"{FIT} <(latent-import -q --one-hot zip jan.csv)", "already one-hot")
    refused(f"{FIT} <(vae-train -q --epochs 1 jan.csv)", "embedding")
    sh(f"{FIT} jan.csv -o m.h5")
    refused("gmm-fit --from m.h5 --categorical all jan.csv", "cannot apply", status=2)
    customers().drop(columns="plan").to_csv("feb.csv", index=False)
    refused("latent-apply -m m.h5 feb.csv", "feb.csv", '"plan"')
    edit_stage("m.h5", level_counts=[2, 3, 4])
    refused("latent-apply -m m.h5 jan.csv", "damaged")


def test_every_way_in_gives_the_same_codes():
    expected = Result(f"{FIT} jan.csv | tee m.h5")("rows/log_likelihood")
    frame = customers().rename(index=str)
    numbers = ["spend", "visits"]
    anndata.AnnData(frame[numbers].astype("f4"), obs=frame.drop(columns=numbers)).write("t.h5ad")
    for command in (
        f"latent-import jan.csv | {FIT}",
        f"{FIT} t.h5ad",
        "latent-apply -m m.h5 t.h5ad",
        "latent-import jan.csv | latent-apply -m m.h5",
        "latent-import --like m.h5 jan.csv | latent-apply -m m.h5",
        "sed 's/True/TRUE/; s/plan/Plan/' jan.csv | latent-apply -m m.h5",
        "gmm-fit --from m.h5 --max-iter 0 jan.csv",
    ):
        assert np.allclose(Result(command)("rows/log_likelihood"), expected), command
    row = frame[frame.plan == "2"][:1]
    row[FEATURES[::-1]].to_csv("one.csv", index=False)
    alone = Result("latent-apply -m m.h5 one.csv")("rows/log_likelihood")
    assert np.allclose(alone, expected[int(row.index[0])])


def test_a_new_level_is_a_missing_value_and_is_counted():
    sh(f"{FIT} jan.csv -o m.h5")
    customers().assign(plan="tin").to_csv("new.csv", index=False)
    customers().assign(plan=None).to_csv("empty.csv", index=False)
    new, empty = (Result(f"latent-apply -m m.h5 {name}.csv") for name in ("new", "empty"))
    assert_array_equal(new("rows/log_likelihood"), empty("rows/log_likelihood"))
    assert '"plan" has an unknown level in 60 rows' in new.log and "level" not in empty.log
    customers().assign(zip=300).to_csv("one-level.csv", index=False)
    assert "outside" not in Result("latent-apply -m m.h5 one-level.csv").log


def test_a_model_for_sharing_names_no_level_of_a_row_or_two():
    frame = customers()
    frame.loc[:1, "plan"] = "Ada's own"
    frame.to_csv("t.csv", index=False)
    assert b"Ada" in sh(f"{FIT} t.csv") and b"Ada" not in sh(f"{FIT} --model-only t.csv")


def test_a_level_that_looks_like_a_missing_value_is_remembered():
    sh("sed s/,2,/,None,/ jan.csv > t.csv")
    fit = Result(f"latent-import --not-missing None t.csv | {FIT} | tee m.h5")
    again = Result("latent-apply -m m.h5 t.csv")
    assert_array_equal(again("rows/log_likelihood"), fit("rows/log_likelihood"))


@pytest.mark.parametrize("export", ["latent-export", "latent-export --into feb.csv"])
def test_imputing_fills_categories_and_keeps_what_was_typed(export):
    whole = customers()
    holed = whole.astype(object)
    holed.loc[0, "plan"] = "tin"
    holed.loc[1:9, ["plan", "spend"]] = holed.loc[5:14, ["paid", "zip"]] = None
    holed.to_csv("feb.csv", index=False, na_rep="NA")
    text = sh(f"{FIT} jan.csv | latent-apply --impute feb.csv | {export}")
    filled = pd.read_csv(io.BytesIO(text))
    assert [name for name in filled if name in FEATURES] == FEATURES
    assert not [name for name in filled if name.startswith("previous") or name.endswith("_2")]
    assert filled[FEATURES].dtypes.equals(whole[FEATURES].dtypes)
    assert ((filled[FEATURES] == holed[FEATURES]) | holed[FEATURES].isna()).all(axis=None)
    for name in ("plan", "paid", "zip"):
        assert set(filled[name][1:]) == set(whole[name])


def test_into_notices_other_categories():
    sh(f"{FIT} jan.csv -o r.h5; sed s/free/tin/ jan.csv > other.csv")
    refused("latent-export --into other.csv r.h5", "do not match", '"plan"')


@pytest.mark.parametrize("fit", ["gmm-fit -k 1", "vae-train --epochs 1"])
def test_samples_and_reconstructions_have_level_names(fit):
    sh(f"{fit} --categorical all,zip jan.csv -o m.h5")
    for command in ("latent-sample -m m.h5", "latent-apply -m m.h5 --reconstruct jan.csv"):
        assert Result(f"{command} | tee r.h5")("columns") == ["spend", "visits"]
        rows = table("latent-export r.h5")
        assert [name for name in rows if name in FEATURES] == FEATURES
        for name in ("plan", "paid", "zip"):
            assert set(rows[name].astype(str)) <= set(customers()[name].astype(str))


def test_a_table_of_only_categories_works_throughout():
    frame = customers()[["plan", "paid"]]
    frame.assign(plan=frame.plan.mask(frame.index < 3)).to_csv("t.csv", index=False)
    assert columns("latent-import t.csv | latent-import --drop plan | gmm-fit -k 1") == ["paid"]
    sh("gmm-fit -k 1 t.csv -o m.h5")
    assert list(table("latent-sample -m m.h5 | latent-export"))[-2:] == ["plan", "paid"]
    sh("latent-import --like m.h5 t.csv | latent-apply -m m.h5 --impute -o filled.h5")
    assert table("latent-export --into t.csv filled.h5").plan.notna().all()
    assert columns("gmm-fit -k 1 filled.h5") == ["plan", "paid"]
    refused("latent-import <(cut -d, -f1 jan.csv)", "no column of numbers")


@pytest.mark.parametrize(
    "fit",
    ["vae-train --epochs 1", "vade-cluster -k 2 --pretrain-epochs 1 --epochs 1 --restarts 1"],
)
def test_a_network_takes_raw_rows_with_their_categories(fit):
    result = Result(f"{fit} --categorical paid jan.csv | tee m.h5")
    assert result("model/0/columns") == ["spend", "visits", "paid", "zip"]
    sh("sed 2s/,[TF][a-z]*,/,maybe,/ jan.csv > feb.csv")
    same = np.isclose(Result("latent-apply -m m.h5 feb.csv")("embedding"), result("embedding"))
    assert same[1:].all() and not same[0].all()
    sh("elbo-decompose -m m.h5 feb.csv; latent-plot scatter -m m.h5 feb.csv")


def test_a_category_alone_can_tell_classes_apart():
    Path("classes.csv").write_text("class,u,v\na,1,0\nb,0,1\nc,1,1\n")
    frame = customers()
    frame.assign(kind=frame["class"] + "!").to_csv("t.csv", index=False)
    sh("zsl-train --attributes classes.csv --categorical kind --epochs 0 t.csv -o m.h5")
    predicted = Result("zsl-predict -m m.h5 --candidates seen t.csv")("rows/prediction")
    assert predicted == list(frame["class"])


def test_a_category_that_follows_from_another_has_its_own_mode():
    x, group = blobs([[0, 0], [9, 9]])
    abroad = (group == 1) ^ (np.arange(200) % 5 == 0)
    columns = np.c_[np.where(abroad, "JP", "DE"), np.where(abroad, "yen", "euro"), x]
    write_table("t.csv", ["country", "currency", "a", "b"], columns[:, 0], columns[:, 1:])
    info = report("gmm-fit -k 2 --categorical all t.csv | latent-info")
    assert (info["mode/country"], info["mode/currency"]) == (["DE", "JP"], ["euro", "yen"])


def test_levels_that_differ_only_in_case_draw_a_warning():
    write_table("t.csv", ["plan", "a"], ["pro", "Pro", "basic", "pro"] * 50, blobs([0, 9])[0])
    assert 'both "Pro" and "pro"' in Result("gmm-fit -k 2 --categorical plan t.csv").log
