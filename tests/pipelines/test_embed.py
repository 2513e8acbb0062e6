"""latent-embed beside plain references: see encoders.py."""

import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from encoders import TextModel, image_model, write_json, write_photos
from numpy.testing import assert_allclose
from onnx import TensorProto
from PIL import Image, ImageOps
from toolkit import TOOLS, Result, attempt, refused, report, sh

pytestmark = pytest.mark.skipif("latent-embed" not in TOOLS, reason="it needs ONNX Runtime")

EMBED = "latent-embed --encoder texts --text body"
TEXTS = ["lost cards", "Payments, CAFÉ!", "", "中文 card\nlost", "pay " * 40, "x", "y", "a b c"]


def write_csv(rows, name="t.csv", **dialect):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)
    return name


def read_csv(name):
    with open(name, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def embedded(texts, options=""):
    write_csv([("id", "body"), *enumerate(texts)])
    return Result(f"{EMBED} t.csv {options}")


def assert_close(result, expected):
    assert_allclose(result("data"), expected, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("lowercase", "strip_accents"), [(True, None), (False, None), (True, False), (False, True)]
)
def test_tokens_are_those_of_a_plain_wordpiece(lowercase, strip_accents):
    model = TextModel()
    model.write_tokenizer(lowercase, strip_accents)
    parts = [*"aZ9éÉßΣİ한中文国😀🎉,$«—¿  \t\n\x01\x0b\x85\xa0\xad\u0301\u200b\u2028\u3000\ufffd"]
    parts += ["card", "s", "Pay", "ment", "[SEP]", "[sep]", "##"]
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(parts, random.integers(1, 12))) + "." for _ in range(300)]
    texts += ["a" * 100, "a" * 101]
    assert_close(embedded(texts), model.embed(texts))


def test_added_tokens_are_matched_whole():
    model = TextModel()
    added = [
        {"id": 5, "content": "A-B", "normalized": True},
        {"id": 6, "content": "a-b-c", "normalized": True},
        {"id": 7, "content": "Q", "single_word": True},
    ]
    model.write_tokenizer(added_tokens=added)
    expected = [["x", "card", "cards"], ["lost", "q", "##x"]]
    assert_close(embedded(["xa-b A-B-C", "Q Qx"]), [model.pool(tokens) for tokens in expected])


@pytest.mark.parametrize(
    "export",
    [
        {"graph": "onnx/model.onnx", "external": True},
        {"shape": (3, 64), "integer": TensorProto.INT32},
        {"shape": (1, "length"), "names": ("input.1", "onnx::Cast_1")},
        {"names": ("ids",)},
        {"names": ("input_ids", "attention_mask", "input.3")},
        {"outputs": ("pooler_output", "last_hidden_state")},
    ],
)
def test_every_way_of_exporting_gives_the_same(export):
    model = TextModel(**export)
    assert_close(embedded(TEXTS), model.embed(TEXTS))


def test_a_pooled_output_is_preferred_unless_pooling_is_asked_for():
    model = TextModel(outputs=("last_hidden_state", "sentence_embedding"))
    assert_close(embedded(TEXTS), model.embed(TEXTS, "model"))
    assert_close(embedded(TEXTS, "--pooling first"), model.embed(TEXTS, "first"))
    assert_close(embedded(TEXTS, "--tensor last_hidden_state"), model.embed(TEXTS))
    refused(f"{EMBED} t.csv --tensor x", "sentence_embedding", status=2)
    refused(f"{EMBED} t.csv --tensor sentence_embedding --pooling mean", "pooled", status=2)


@pytest.mark.parametrize("pooling", [{"pooling_mode_cls_token": True}, {"pooling_mode": "cls"}])
def test_the_files_of_sentence_transformers_are_followed(pooling):
    model = TextModel()
    modules = [{"type": "models.Transformer"}, {"type": "models.Pooling", "path": "1_Pooling"}]
    write_json("texts", "modules.json", modules)
    write_json("texts", "1_Pooling/config.json", pooling)
    write_json("texts", "sentence_bert_config.json", {"max_seq_length": 10})
    assert_close(embedded(TEXTS), model.embed(TEXTS, "first", 10, unit_length=False))
    write_json("texts", "1_Pooling/config.json", {"pooling_mode_max_tokens": True})
    refused(f"{EMBED} t.csv", '"max"', "--pooling")
    write_json("texts", "modules.json", [*modules, {"type": "models.Dense"}])
    refused(f"{EMBED} t.csv", "Dense")


def test_long_texts_are_cut_short_and_counted():
    model = TextModel()
    texts = ["pay " * 254, "pay " * 254 + "x", "lost " * 200, "card " * 999]
    result = embedded(texts)
    assert_close(result, model.embed(texts))
    assert "2 of 4 texts were cut short at 256 tokens" in result.log
    result = embedded(texts, "--max-tokens 9 --prefix 'q: '")
    assert_close(result, model.embed(["q: " + text for text in texts], limit=9))
    write_json("texts", "config.json", {"max_position_embeddings": 100})
    refused(f"{EMBED} t.csv --max-tokens 101", "between 3 and 100", status=2)


def test_blocks_and_threads_do_not_change_a_row():
    model = TextModel()
    one, three = (embedded(TEXTS * 600, f"--threads {threads}") for threads in (1, 3))
    assert (one("data") == three("data")).all()
    assert_close(one, np.tile(model.embed(TEXTS), (600, 1)))


AWKWARD = ["lost, card", "12", "NA", "# pay; 3 4", "", 'a "b"\nc', "1 2 3", "a|b\tc", "007", "12"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("header", ["body", "id body", "label", "body size class"])
def test_any_table_of_texts_is_read_and_gets_its_results(header, separator):
    model = TextModel()
    names = header.split()
    text = "label" if names == ["label"] else "body"
    others = {"id": range(7, 17), "size": np.arange(10) % 4 / 2 + 0.25, "class": "ababababab"}
    rows = [names, *zip(*[others.get(name, AWKWARD) for name in names], strict=True)]
    write_csv(rows, delimiter=separator)  # alone, a text with a comma may have no quotation marks
    sh(f"latent-embed --encoder texts --text {text} t.csv -o t.h5")
    result = Result("cat t.h5")
    assert_close(result, model.embed(AWKWARD))
    assert result(f"rows/{text}") == AWKWARD
    if "size" in names:
        assert (result("rows/size") == others["size"]).all()
        assert result("rows/label") == list(others["class"])
    sh("gmm-fit -k 2 --covariance diag t.h5 | latent-export --into t.csv --columns cluster > o.csv")
    with open("o.csv", newline="") as file:
        copy = list(csv.reader(file, delimiter=separator if len(names) > 1 else ","))
    assert [row[:-1] for row in copy] == [list(map(str, row)) for row in rows]
    assert {row[-1] for row in copy} == {"cluster", "0", "1"}


def test_a_message_about_a_table_names_the_tools_own_option():
    Path("old.csv").write_text("body\ncafé\nlost\n", encoding="cp1252")
    expected = TextModel().embed(["café", "lost"])
    refused(f"{EMBED} old.csv", "name it with --encoding")
    assert_close(Result(f"{EMBED} --encoding CP1252 old.csv"), expected)


def test_tables_come_in_other_forms_too():
    expected = TextModel().embed(["café, x", "lost"])
    Path("old.csv").write_bytes('title\nn;body\n5;"café, x"\n2;lost\n'.encode("cp1252"))
    options = "--encoding CP1252 --skip 1"
    assert_close(Result(f"{EMBED} {options} old.csv"), expected)
    imported = Result(f"latent-import {options} old.csv | {EMBED}")
    assert_close(imported, expected)
    assert imported("rows/n").tolist() == [5, 2]
    lines = "printf 'café, x\\nlost' | latent-embed --encoder texts --text V1 --separator tab"
    assert_close(Result(lines), expected)
    assert_close(Result(f"{EMBED} {options} old.csv old.csv"), np.tile(expected, (2, 1)))
    refused("latent-embed --encoder texts --text body iris.csv", '"body"', "Species")
    refused("latent-embed --encoder texts iris.csv", "--text")


def test_results_reach_only_the_rows_that_they_came_from():
    TextModel()
    texts = ["lost card", "pay", "", "cards", "x y", "cafe"]
    fit = f"{EMBED} t.csv | gmm-fit -k 2 --covariance diag -o fit.h5"
    into = "latent-export fit.h5 --into changed.csv"

    write_csv([["body"], *zip(texts[:2] + texts[3:])])
    sh(f"{fit}; latent-export fit.h5 --into t.csv -o same.csv")
    write_csv([["body"], *zip(sorted(texts[:2] + texts[3:]))], "changed.csv")
    sh(f"{into} -o sorted.csv")
    assert sorted(read_csv("sorted.csv")) == sorted(read_csv("same.csv")) != read_csv("same.csv")

    write_csv([["body"], *zip(texts * 2)])
    sh(fit)
    for name, cells in [("body", sorted(texts * 2)), ("other", sorted(texts * 2))]:
        write_csv([[name], *zip(cells)], "changed.csv")
        refused(into, "changed.csv")

    write_csv([("id", "body"), *enumerate(texts)])
    sh(fit)
    for row in (0, 2):
        edited = [*texts[:row], "new", *texts[row + 1 :]]
        write_csv([("id", "body"), *enumerate(edited)], "changed.csv")
        refused(into, "do not match", "body")


def test_a_folder_of_texts_gives_names_and_labels():
    model = TextModel()
    for path, text in {"a/1.txt": "lost\ncard", "a/2": "", "b/1.md": "pay", "b/x.pdf": "x"}.items():
        Path("d", path).parent.mkdir(parents=True, exist_ok=True)
        Path("d", path).write_text(text)
    result = Result("latent-embed --encoder texts d")
    assert_close(result, model.embed(["lost\ncard", "", "pay"]))
    assert (result("rows/name"), result("rows/label")) == (["1.txt", "2", "1.md"], list("aab"))
    Path("d/bad.txt").write_bytes(b"caf\xe9")
    refused("latent-embed --encoder texts d", "d/bad.txt", "UTF-8")
    Path("d/bad.txt").rename(os.fsdecode(b"d/caf\xe9.txt")).write_text("x")
    assert b"rename it" in attempt("latent-embed --encoder texts d").stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model": {"type": "BPE", "vocab": {}}}, "tokenizer is BPE"),
        ({"model": {"vocab": [["a", 0.0]]}}, "tokenizer is Unigram"),
        ({"normalizer": {"type": "NFKC"}}, "normalizer is NFKC"),
        ({"pre_tokenizer": {"type": "Metaspace"}}, "Metaspace"),
        ({"model": {"type": "WordPiece", "vocab": {"a": "b"}}}, "damaged"),
    ],
)
def test_other_tokenizers_are_refused_by_name(change, words):
    TextModel().write_tokenizer(**change)
    refused(f"{EMBED} iris.csv", "tokenizer.json", words)


def test_a_faulty_folder_is_refused_in_one_line():
    refused(f"{EMBED} iris.csv", "texts is not a folder")
    TextModel()
    Path("texts/tokenizer.json").write_text("[" * 100_000)
    refused(f"{EMBED} iris.csv", "nested too deeply")
    os.remove("texts/tokenizer.json")
    refused(f"{EMBED} iris.csv", "tokenizer.json", "missing")
    Path("texts/model.onnx").write_text("version 1")
    refused(f"{EMBED} iris.csv", "model.onnx", "cannot load")
    os.remove("texts/model.onnx")
    refused(f"{EMBED} iris.csv", "neither model.onnx")
    TextModel(shape=(1 << 30, 8))
    refused(f"{EMBED} iris.csv", "too large")
    for config, words in [({"size": 10**6}, "4096"), ({"size": 9}, "3 x 9 x 9")]:
        image_model(shape=(1, 3, 8, 8), **config)
        refused("latent-embed --encoder pixels .", words)


def two_encoders():
    """a.h5 and b.h5, by encoders that differ only in their file of weights."""
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(list("abcdefgh"), 5)) for _ in range(60)]
    write_csv([("label", "body"), *zip("xyz" * 20, texts, strict=True)])
    for seed, name in enumerate("ab"):
        TextModel(name, seed, external=True)
        sh(f"latent-embed --encoder {name} --text body t.csv -o {name}.h5")
    assert Path("a/model.onnx").read_bytes() == Path("b/model.onnx").read_bytes()
    return [report(f"latent-info {name}.h5")["encoder"] for name in "ab"]


@pytest.mark.parametrize(
    "fit",
    [
        "gmm-fit",
        "gmm-fit -k 2 --covariance diag --model-only",
        "vae-train --epochs 1 | gmm-fit -k 2",
        "vade-cluster -k 2 --pretrain-epochs 1 --epochs 1",
    ],
)
def test_a_model_refuses_rows_from_another_encoder(fit):
    names = two_encoders()
    sh(f"latent-select --range ..50 a.h5 | latent-import --drop body | {fit} -o model.h5")
    refused("latent-apply -m model.h5 b.h5", *names)
    sh("latent-apply -m model.h5 a.h5; latent-export --format npy b.h5 | latent-apply -m model.h5")


def test_encoders_are_not_mixed_by_stacking_or_further_training():
    names = two_encoders()
    sh("latent-export a.h5 -o a.npy; gmm-fit -k 2 a.h5 -o g.h5; vae-train --epochs 1 a.h5 -o v.h5")
    refused("latent-import a.npy a.h5 b.h5", *names)
    refused("latent-import --like a.h5 b.h5", *names)
    refused("gmm-fit --from g.h5 b.h5", *names)
    refused("vae-train --from v.h5 b.h5", *names)
    assert report("latent-import a.h5 a.h5 | latent-info")["encoder"] == names[0]
    assert report("latent-info g.h5")["input_encoder"] == names[0]


def test_an_encoder_is_known_by_its_contents():
    two_encoders()
    shutil.copytree("a", "copy")
    sh("gmm-fit -k 2 a.h5 -o model.h5")
    apply = "latent-embed --encoder copy/ --text body t.csv {} | latent-apply -m model.h5"
    sh(apply.format("--max-tokens 5"))
    assert b"from the encoder copy@" in attempt(apply.format("--pooling first")).stderr
    TextModel("copy").write_tokenizer(lowercase=False)
    assert b"from the encoder copy@" in attempt(apply.format("")).stderr


def write_assorted_images():
    """Of all kinds and awkward sizes; and each as upright RGB."""
    random = np.random.default_rng(0)
    Path("d").mkdir()

    def noise(height, width, channels):
        return random.integers(0, 256, (height, width, channels), dtype="u1")

    turned = Image.Exif()
    turned[0x112] = 6
    Image.fromarray(noise(37, 91, 3)).save("d/0.jpg", exif=turned)
    Image.fromarray(noise(50, 33, 4)).save("d/1.png")
    Image.fromarray(noise(40, 40, 4), "CMYK").save("d/2.jpg")
    Image.fromarray(noise(30, 45, 1)[..., 0]).save("d/3.jpg")
    Image.fromarray(noise(30, 45, 3)).quantize(16).save("d/4.png")
    for number, size in enumerate([(1, 1), (2, 300), (700, 500), (5, 7)], 5):
        Image.fromarray(noise(*size, 3)).save(f"d/{number}.png")
    images = [ImageOps.exif_transpose(Image.open(path)) for path in sorted(Path("d").iterdir())]
    deep = noise(20, 25, 1)[..., 0]
    Image.fromarray(deep.astype("u2") * 257).save("d/9.png")
    images = [image.convert("RGBA") for image in [*images, Image.fromarray(deep)]]
    white = [Image.new("RGBA", image.size, "white") for image in images]
    return [Image.alpha_composite(*pair).convert("RGB") for pair in zip(white, images, strict=True)]


def prepared(image, resized, crop, resample):
    """Sizes are width and height; `resized` may be the shorter edge."""
    if isinstance(resized, int):
        resized = [edge * resized // min(image.size) for edge in image.size]
    left, top = (int((have - kept) / 2) for have, kept in zip(resized, crop, strict=True))
    box = (left, top, left + crop[0], top + crop[1])
    return np.asarray(image.resize(resized, resample).crop(box), float)


@pytest.mark.parametrize(
    ("config", "resized", "crop"),
    [
        ({"size": {"shortest_edge": 19}, "crop_size": 16, "resample": 3}, 19, (16, 16)),
        ({"size": {"height": 12, "width": 20}, "resample": 2}, (20, 12), (20, 12)),
        ({"size": 14, "crop_pct": 0.875, "resample": 3}, 16, (14, 14)),
        ({"size": 15, "crop_size": 9, "do_center_crop": False, "resample": 1}, (15, 15), (15, 15)),
        ({"size": 9, "crop_size": 12, "image_processor_type": "CLIP", "resample": 2}, 9, (12, 12)),
    ],
)
def test_images_are_prepared_as_by_pillow(config, resized, crop):
    images = write_assorted_images()
    image_model(**config)
    expected = [prepared(image, resized, crop, config["resample"]).ravel() for image in images]
    difference = abs(Result("latent-embed --encoder pixels d")("data") - expected)
    assert difference.max() <= 2 and difference.mean() < 0.05


def test_images_are_normalised_and_pooled():
    images = write_assorted_images()
    mean, deviation = [0.4, 0.5, 0.6], [0.2, 0.3, 0.5]
    config = {"do_rescale": True, "image_mean": mean, "image_std": deviation}
    pixels = np.array([prepared(image, (8, 8), (8, 8), 2) for image in images]).reshape(10, 64, 3)
    pixels = (pixels / 255 - mean) / deviation

    def check(expected, options=""):
        assert_allclose(
            Result(f"latent-embed --encoder pixels d {options}")("data"), expected, atol=0.03
        )

    image_model(shape=(4, 3, 8, 8), outputs=["maps"], **config)
    check(pixels.mean(axis=1))
    image_model(outputs=["last_hidden_state", "pooler_output"], **config)
    check(pixels.mean(axis=1), "--pooling mean")
    for kind, expected in [("vit", pixels[:, 0]), ("dinov2", pixels.max(axis=1))]:
        write_json("pixels", "config.json", {"model_type": kind})
        check(expected)


def test_images_come_as_folders_files_lists_and_columns():
    write_photos(each=2)
    image_model()
    embed = "latent-embed --encoder pixels"
    whole = Result(f"{embed} photos")
    paths = whole("rows/path")
    assert whole("rows/label")[::2] == ["blue", "green", "red"] and whole("rows/name")[1] == "1.jpg"
    write_csv([("file", "size"), *zip(paths, [5, 3, 4, 4, 1, 2], strict=True)])
    for command in [
        f"{embed} photos/*/*.jpg",
        f"find photos -type f | sort | {embed}",
        f"{embed} --files file t.csv",
    ]:
        assert (Result(command)("data") == whole("data")).all()
    sh(f"{embed} --files file t.csv | gmm-fit -k 2 | latent-export --into t.csv -o o.csv")
    assert read_csv("o.csv")[0][:3] == ["file", "size", "cluster"]
    refused(f"{embed} t.csv", "--files")
    refused(f"{embed} --text file t.csv", "--text cannot apply", status=2)


def test_an_unreadable_image_is_named():
    write_photos(each=2)
    image_model()
    whole = Result("latent-embed --encoder pixels photos")
    os.truncate("photos/red/0.jpg", os.path.getsize("photos/red/0.jpg") - 30)
    refused("latent-embed --encoder pixels photos", "photos/red/0.jpg")
    Path("photos/blue/1.jpg").write_text("not found")
    refused("latent-embed --encoder pixels photos", "photos/blue/1.jpg", "--skip-unreadable")
    rest = Result("latent-embed --encoder pixels photos --skip-unreadable")
    assert (rest("data") == whole("data")[[0, 2, 3, 5]]).all()
    assert rest("rows/label") == ["blue", "green", "green", "red"]
    assert "blue/1.jpg" in rest.log and "red/0.jpg" in rest.log


def test_photographs_are_drawn_by_their_clusters():
    write_photos()
    image_model(outputs=["maps"])
    sh("latent-embed --encoder pixels photos | gmm-fit -k 3 --covariance diag -o fit.h5")
    sh("latent-plot images fit.h5 -o in-place.png; mv photos moved")
    sh("latent-plot images moved < fit.h5 -o moved.png")
    assert Path("moved.png").read_bytes() == Path("in-place.png").read_bytes()
    lines = np.asarray(Image.open("moved.png").convert("RGB"), int)
    colours = [line[np.ptp(line, axis=1) > 100].argmax(axis=1) for line in lines]
    assert all(len(set(line)) <= 1 for line in colours)
    order = list(dict.fromkeys(line[0] for line in colours if len(line)))
    fit = Result("cat fit.h5")
    labels = dict(zip(fit("rows/cluster"), fit("rows/label"), strict=True))
    assert [["red", "green", "blue"][c] for c in order] == [labels[k] for k in range(3)]
    refused("latent-plot images fit.h5", "name the folder")
    shutil.copy("moved/red/1.jpg", "moved/blue/1.jpg")
    refused("latent-plot images moved -m fit.h5", "moved/blue/1.jpg is not the image")


@pytest.mark.skipif("LATENT_MINILM" not in os.environ, reason="it names Xenova/all-MiniLM-L6-v2")
def test_minilm_gives_the_embeddings_of_sentence_transformers():
    """The numbers are the first columns by sentence-transformers 6.3."""
    expected = {
        "Où est ma carte bleue ?": [-0.01105, 0.00178, -0.00319, -0.01057],
        "我的卡丢了, 请帮忙": [0.02092, 0.05779, 0.05925, 0.01443],
        "Thanks 😀🎉\nsee you\r\n\tsoon\x07": [-0.05618, -0.08668, 0.06784, 0.04261],
        "": [-0.11884, 0.0483, -0.00255, -0.01101],
        "My card is late. " * 40 + "Refund the fee! " * 40: [-0.01209, -0.03552, 0.02597, 0.00918],
    }
    write_csv([["body"], *zip(expected)])
    result = Result("latent-embed --encoder $LATENT_MINILM --text body t.csv")
    assert_allclose(result("data")[:, :4], list(expected.values()), atol=2e-5)
