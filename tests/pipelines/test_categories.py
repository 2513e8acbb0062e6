"""latent-import --one-hot, --like and --label-from-filename."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from toolkit import Result, refused, sh

COLUMNS = ["price", "site=a=b", "site=north", "site=south", "floor=2", "floor=10"]


@pytest.fixture(autouse=True)
def this_month():
    Path("may.csv").write_text("site,price,floor\nsouth,1.5,10\nnorth,7,2\na=b,4,2\n")
    sh("latent-import --one-hot site,3 may.csv -o may.h5")


def test_levels_become_features_and_stay_annotations():
    result = Result("cat may.h5")
    assert result("columns") == COLUMNS and result("rows/site") == ["south", "north", "a=b"]
    assert result("data").tolist() == [[1.5, 0, 0, 1, 0, 1], [7, 0, 1, 0, 1, 0], [4, 1, 0, 0, 1, 0]]
    again = Result("latent-import may.csv | latent-import --one-hot site,floor")
    assert again("columns") == COLUMNS
    assert_array_equal(again("data"), result("data"))
    refused("latent-import --one-hot site --drop site may.csv", "two roles", status=2)


def test_all_inputs_set_the_levels_and_a_missing_value_stays_missing():
    Path("a.csv").write_text("size,site\n1,north\n")
    Path("b.csv").write_text("site,size\neast,1\n,1\n")
    result = Result("latent-import --drop size --one-hot site a.csv b.csv")
    assert result("columns") == ["site=east", "site=north"]
    assert_array_equal(result("data"), [[0, 1], [1, 0], [np.nan, np.nan]])


@pytest.mark.parametrize("earlier", ["may.h5", "<(gmm-fit -k 1 may.h5)"])
def test_a_later_table_gets_the_same_columns(earlier):
    Path("june.csv").write_text("floor,rooms,price,site\n10.0,3,1,north\n2,9,2,a=b\n2,5,3,north\n")
    result = Result(f"latent-import --like {earlier} june.csv")
    assert result("columns") == COLUMNS and "rooms" in result.log
    assert result("data").tolist() == [[1, 0, 1, 0, 0, 1], [2, 1, 0, 0, 1, 0], [3, 0, 1, 0, 1, 0]]


def test_a_new_level_in_a_later_table_is_a_missing_value():
    Path("june.csv").write_text("site,price,floor\nnorth,1,2\nwest,2,2\n")
    result = Result("latent-import --like may.h5 june.csv")
    assert_array_equal(result("data"), [[1, 0, 1, 0, 1, 0], [2, *[np.nan] * 3, 1, 0]])
    assert '"site" has an unknown level in 1 row' in result.log and "west" in result.log


def test_a_later_table_that_does_not_fit_is_refused():
    Path("june.csv").write_text("site,floor\nnorth,2\n")
    refused("latent-import --like may.h5 june.csv", '"price"')
    refused("latent-import --like may.h5 --one-hot site june.csv", "cannot apply", status=2)


def test_like_without_a_header():
    Path("a.csv").write_text("1.5,3,8\n2.5,4,1\n7,3,6\n")
    sh("latent-import --one-hot 2 a.csv -o a.h5")
    assert Result("echo 9,4,5 | latent-import --like a.h5")("data").tolist() == [[9, 5, 0, 1]]


def test_file_names_become_labels():
    sh("mkdir old; head -n 2 may.csv | gzip > old/v1.2.csv.gz")
    result = Result("latent-import --label-from-filename may.csv old/v1.2.csv.gz")
    assert result("rows/label") == ["may", "may", "may", "v1.2"]
    refused("latent-import --label-from-filename <(cat may.csv)", "pipe", status=2)


def test_na_is_missing_and_not_a_level():
    sh("printf 'x,site\\n5,north\\n1,NA\\n9,none\\n' > t.csv")
    result = Result("latent-import --one-hot site t.csv")
    assert result("columns") == ["x", "site=none", "site=north"]
    assert np.isnan(result("data")[1, 1:]).all() and "taking NA as missing" in result.log


def test_a_known_level_is_never_taken_for_missing():
    sh("printf 'x,pain\\n5,None\\n1,mild\\n' > t.csv")
    sh("latent-import --not-missing None --one-hot pain t.csv -o t.h5")
    assert Result("latent-import --like t.h5 t.csv")("data").tolist() == [[5, 1, 0], [1, 0, 1]]


def test_codes_that_differ_by_a_final_zero_stay_apart():
    sh("printf 'x,label\\n5,1.1\\n1,1.10\\n9,1.2\\n' > t.csv")
    assert Result("latent-import t.csv")("rows/label") == ["1.1", "1.10", "1.2"]
    assert list(Result("sed 3d t.csv | latent-import")("rows/label")) == [1.1, 1.2]
