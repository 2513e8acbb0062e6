"""The manual says what the tools do."""

import re
from pathlib import Path

import anndata
import h5py
import numpy as np
import pytest
from encoders import write_encoders_and_their_inputs
from toolkit import BIN, MPIRUN, ROOT, TOOLS, Tissue, Zoo, sh


@pytest.mark.parametrize("tool", TOOLS)
def test_generated_files_have_not_drifted(tool):
    for kind, path in [
        ("man", f"man/{tool}.1"),
        ("bash", f"share/completions/bash/{tool}"),
        ("zsh", f"share/completions/zsh/_{tool}"),
    ]:
        assert sh(f"{tool} --print {kind}") == (ROOT / path).read_bytes(), 'run "make docs"'


def test_man_pages_are_well_formed():
    assert sh(f"mandoc -T lint {ROOT}/man/*") == b""


def write_cells():
    for name, batches in [("cells.h5ad", "ab"), ("query.h5ad", "c")]:
        counts, types, names = Tissue(genes=40).draw(batches, each=30)
        cells = {"batch": names, "cell_type": np.array(["B", "NK", "T"])[types]}
        anndata.AnnData(counts.astype("f4"), obs=cells).write(name)


@pytest.mark.parametrize("tool", TOOLS)
def test_the_examples_run(tool):
    write_encoders_and_their_inputs()
    random = np.random.default_rng(0)
    images = random.integers(0, 256, (240, 4, 4), dtype="u1")
    images[:220, 0] = 0  # the last ones are anomalies
    np.save("images.npy", images[:40])
    np.save("new.npy", images[40:])
    np.savez("p.npz", mu=random.random((9, 2)), logvar=random.random((9, 2)))
    np.save("labels.npy", np.arange(40) % 3)
    with h5py.File("usps.h5", "w") as file:
        file["train/data"], file["train/target"] = random.random((5, 256)), range(5)
    sh(
        "ln -s /usr/share/datasets/fashion-mnist/* .; head -n 4 iris.csv > new.csv;"
        "latent-import images.npy --labels labels.npy -o images.h5;"
        "latent-import new.npy -o new.h5;"
        "gmm-fit -k 3 iris.csv -o model.h5"
    )
    write_cells()
    zoo = Zoo()
    zoo.draw("animals.csv", seen=9, unseen=9)
    zoo.draw("test.h5", seen=2, unseen=2)
    sh(
        "echo zebra > unseen.txt; latent-import animals.csv -o animals.h5;"
        "(head -n 1 classes.csv; echo yak,2,0,0,0,0,0,0,0,0,0) > more.csv;"
        "latent-select --range ..216 animals.h5 | zsl-train --attributes classes.csv -o zsl.h5"
    )
    examples = re.search(r"Examples:\n(.*?)\n\n", sh(f"{tool} --help").decode(), re.DOTALL)[1]
    assert tool in examples
    sh("set -e\n" + examples)


def test_bash_completes_options_and_their_values():
    def complete(word, before):
        script = ROOT / "share/completions/bash/gmm-fit"
        return sh(f". {script}; _gmm_fit gmm-fit {word} {before}; echo ${{COMPREPLY[*]}}")

    assert complete("--cov", "gmm-fit") == b"--covariance\n"
    assert complete("t", "--covariance") == b"tied\n"


def test_install_honours_prefix_and_destdir():
    sh(f"DESTDIR=$PWD/stage cmake --install {BIN.parent} --prefix /opt/x")
    for tool in TOOLS:
        assert sh(f"stage/opt/x/bin/{tool} --version").startswith(tool.encode())
        assert Path(f"stage/opt/x/share/man/man1/{tool}.1").exists()
    if MPIRUN:
        sh(f"{MPIRUN} -n 2 stage/opt/x/bin/gmm-fit --mpi -k 2 iris.csv -o out.h5")


def examples_in(page):
    text = (ROOT / "man" / page).read_text().replace("\\-", "-")
    return re.findall(r"\.EX\n(.*?)\.EE", text, re.DOTALL)


def test_python_and_r_read_a_model_as_the_manual_says():
    sh("gmm-fit -k 3 iris.csv -o model.h5")
    python, r = examples_in("latent-h5.5")
    found = {}
    exec(python, found)
    assert found["means"].shape == (3, 4) and found["columns"][2] == "Petal.Length"
    Path("read.R").write_text(r + "cat(sum(clusters), columns[3], sprintf('%.17g', means[2, 3]))")
    total, column, mean = sh("Rscript read.R").split()
    assert (int(total), column) == (found["clusters"].sum(), b"Petal.Length")
    assert float(mean) == found["means"][1, 2]


def test_the_readme_the_tour_and_the_manual_of_jobs_run():
    write_cells()
    zoo = Zoo()
    zoo.draw("seen.h5", seen=9)
    zoo.draw("test.h5", seen=2, unseen=2)
    np.save("images.npy", np.random.default_rng(0).integers(0, 256, (40, 4, 4), dtype="u1"))
    np.save("labels.npy", np.arange(40) % 3)
    np.save("embeddings.npy", np.random.default_rng(0).normal(size=(40, 16)))
    sh("latent-import images.npy --labels labels.npy | tee new.h5 sprites.h5 > images.h5")

    readme = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    loop, on_ranks, _ = examples_in("latent-jobs.7")  # tests/slurm tries the last
    script = "".join([readme, *examples_in("latent-tools.7"), loop.replace("2h", "0.1"), on_ranks])
    sh("set -e\n" + re.sub(r"mpirun( -n 2)?", f"{MPIRUN} -n 2" if MPIRUN else "true", script))
    assert all(Path(name).exists() for name in ["iris.pdf", "cluster3.png", "vae.h5"])


def test_the_demo_runs_on_some_of_its_images():
    sh(f"{ROOT}/tests/install/shorten_idx.py /usr/share/datasets/fashion-mnist 150")
    assert b"cluster_accuracy" in sh(f"{ROOT}/share/examples/fashion-mnist .")
    for name in ("clusters.png", "embedding.png"):
        assert Path(name).read_bytes().startswith(b"\x89PNG")
