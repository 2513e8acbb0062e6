"""Each walk of the tutorial runs as it is written, and finds the groups of a made-up input."""

import re
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from encoders import write_encoders_and_their_inputs
from sklearn.metrics import adjusted_rand_score
from test_fcs import fcs
from toolkit import ROOT, TOOLS, Tissue, sh


def walk(heading):
    text = (ROOT / "share/doc/tutorial.md").read_text().split(f"## {heading}\n")[1]
    script = "".join(re.findall(r"```sh\n(.*?)```", text.split("\n## ")[0], re.DOTALL))
    printed = sh("set -e\n" + script).decode()
    for name in re.findall(r"-o (\S+)", script):
        assert Path(name).stat().st_size > 0
    return printed


def test_a_table_of_customers():
    random = np.random.default_rng(0)
    segments = np.arange(300) % 3
    table = pd.DataFrame(
        {
            "id": [f"C{n:04}" for n in range(300)],
            "age": random.normal(np.array([22, 45, 68])[segments], 3).round(),
            "spend": random.lognormal(np.array([3, 6, 4.5])[segments], 0.3).round(2),
            "visits": random.poisson(np.array([20, 8, 3])[segments]),
            "plan": np.array(["student", "family", "basic"])[segments],
            "region": random.choice(["north", "south"], 300),
        }
    )
    table.loc[::17, "age"] = np.nan
    table.to_csv("customers.csv", index=False)
    printed = walk("A table of customers")
    assert "plan=family" in printed and "agreement" in printed
    copy = pd.read_csv("segmented.csv")
    assert copy[table.columns].equals(table) and {"confidence", "anomaly"} < set(copy)
    assert adjusted_rand_score(segments, copy["cluster"]) > 0.95


def test_single_cells_in_batches():
    counts, types, batches = Tissue().draw("ab", each=120)
    genes = pd.DataFrame(index=["CD3E", *(f"G{j}" for j in range(1, 200))])
    anndata.AnnData(counts.astype("f4"), obs={"batch": batches}, var=genes).write("cells.h5ad")
    assert "batch_mixing" in walk("Single cells in batches")
    cells = anndata.read_h5ad("clustered.h5ad")
    assert adjusted_rand_score(types, cells.obs["cluster"]) > 0.9
    assert cells.obsm["X_umap"].shape == (240, 2) and "X_latent" in cells.obsm


def test_cytometry():
    random = np.random.default_rng(0)
    positive = np.array([[1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]])
    spillover = np.eye(4) + 0.2 * np.eye(4, k=1)
    channels = [f"FL{n}-A" for n in range(4)]
    keywords = {f"$P{n}S": name for n, name in enumerate(["CD3", "CD4", "CD8", "CD19"], 1)}
    keywords |= {"$TOT": 400, "$SPILLOVER": ",".join(map(str, [4, *channels, *spillover.flat]))}
    tubes = {"control": np.repeat(range(3), [200, 100, 100])}
    tubes["treated"] = np.repeat(range(3), [100, 250, 50])
    for name, types in tubes.items():
        events = 150 * np.sinh(random.normal(4 * positive[types], 0.4)) @ spillover
        data = events.astype("<f4").tobytes()
        fcs(f"{name}.fcs", data=data, channels=channels, keywords=keywords)
    walk("Cytometry")
    counts = pd.read_csv("counts.tsv", sep="\t", index_col="cluster")
    assert sorted(counts.values.tolist()) == [[100, 50], [100, 250], [200, 100]]
    events = pd.read_csv("events.csv")
    assert adjusted_rand_score(np.concatenate([*tubes.values()]), events["cluster"]) == 1


@pytest.mark.skipif("latent-embed" not in TOOLS, reason="it needs ONNX Runtime")
def test_texts_and_photographs():
    write_encoders_and_their_inputs()
    walk("Texts and photographs")
    assert list(pd.read_csv("grouped.csv")) == ["id", "body", "cluster", "confidence"]
    assert set(pd.read_csv("labelled.csv")["prediction"]) <= {"lost card", "payments"}
    albums = pd.read_csv("albums.csv")
    assert adjusted_rand_score(albums["label"], albums["cluster"]) == 1
