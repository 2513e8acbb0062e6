import os
import shutil
import subprocess

import pytest
from toolkit import BIN

os.environ["PATH"] = f"{BIN}:{os.environ['PATH']}"


@pytest.fixture(scope="session")
def r_tables(tmp_path_factory):
    """Iris, Old Faithful and others, from R and as R writes them."""
    folder = tmp_path_factory.mktemp("r")
    script = """
        write.csv(iris, "iris.csv", row.names = FALSE)
        write.csv2(iris, "iris-semicolons.csv")
        write.table(iris, "iris-spaces.txt")
        write.table(iris, "iris-tabs.tsv", sep = "\t", quote = FALSE)
        write.csv(faithful, "faithful.csv")
        write.csv(airquality, "airquality.csv")
        write.csv(warpbreaks, "warpbreaks.csv", row.names = FALSE)
    """
    subprocess.run(["Rscript", "-"], input=script.encode(), cwd=folder, check=True)
    return folder


@pytest.fixture(autouse=True)
def workplace(tmp_path, r_tables, monkeypatch):
    """Each test starts among R's tables, and must leave no temporary file behind."""
    shutil.copytree(r_tables, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    yield
    assert not list(tmp_path.rglob(".latent-tools-*"))
