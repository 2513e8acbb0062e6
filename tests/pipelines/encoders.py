"""Tiny ONNX encoders whose outputs show what they were given, and plain references for them."""

import json
import re
import string
import unicodedata
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
LETTERS = [*string.ascii_letters, *string.digits, *"éÉßσΣıİ\u0301\u0307\u1112\u1161\u11ab😀"]
WORDS = ["card", "cards", "lost", "pay", "##ment", "##ments", "cafe", "中", "文", *",.!$#«—"]
VOCABULARY = [*SPECIAL, *WORDS, *LETTERS, *("##" + letter for letter in LETTERS)]
POSITIONS = 300
WIDTH = 12


def write_json(folder, name, contents):
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(contents))


def write_graph(path, nodes, inputs, outputs, constants, external=False):
    graph = helper.make_graph(
        [helper.make_node(kind, sources, [name], **rest) for name, kind, sources, rest in nodes],
        "encoder",
        [helper.make_tensor_value_info(*each) for each in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 12)])
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, str(Path(path).resolve()), save_as_external_data=external, location="weights")


class TextModel:
    """A token's state depends on its id, its place, and all tokens that the mask lets through."""

    def __init__(
        self,
        folder="texts",
        seed=0,
        names=("input_ids", "attention_mask", "token_type_ids"),
        shape=("batch", "length"),
        integer=TensorProto.INT64,
        outputs=("last_hidden_state",),
        graph="model.onnx",
        external=False,
    ):
        random = np.random.default_rng(seed)
        self.words = random.normal(size=(len(VOCABULARY), WIDTH)).astype("f4")
        self.places = random.normal(1, 0.5, size=(POSITIONS, WIDTH)).astype("f4")
        ids, mask, types = [*names, None, None][:3]
        nodes = [
            ("ones", "Equal", [ids, ids], {}),
            ("mask", "Cast", [mask or "ones"], {"to": TensorProto.FLOAT}),
            ("count", "CumSum", ["mask", "axis"], {}),
            ("place", "Cast", ["count"], {"to": TensorProto.INT64}),
            ("id", "Add", [ids, types], {}) if types else ("id", "Identity", [ids], {}),
            ("word", "Gather", ["words", "id"], {}),
            ("scale", "Gather", ["places", "place"], {}),
            ("token", "Mul", ["word", "scale"], {}),
            ("weight", "Unsqueeze", ["mask"], {"axes": [2]}),
            ("seen", "Mul", ["token", "weight"], {}),
            ("context", "ReduceSum", ["seen"], {"axes": [1]}),
            ("last_hidden_state", "Add", ["token", "context"], {}),
            ("sentence_embedding", "ReduceSum", ["seen"], {"axes": [1], "keepdims": 0}),
            ("pooler_output", "Tanh", ["sentence_embedding"], {}),
        ]
        constants = {"words": self.words, "places": self.places, "axis": np.array(1)}
        inputs = [(name, integer, shape) for name in names]
        write_graph(Path(folder, graph), nodes, inputs, outputs, constants, external)
        self.folder = folder
        self.write_tokenizer()

    def write_tokenizer(self, lowercase=True, strip_accents=None, **replaced):
        self.lowercase = lowercase
        self.strip_accents = lowercase if strip_accents is None else strip_accents
        ids = {token: at for at, token in enumerate(VOCABULARY)}
        cls, sep = ({"SpecialToken": {"id": token}} for token in ("[CLS]", "[SEP]"))
        description = {
            "truncation": {"max_length": 128},
            "padding": {"strategy": {"Fixed": 128}, "pad_id": 0},
            "added_tokens": [{"id": ids[token], "content": token} for token in SPECIAL],
            "normalizer": {
                "type": "BertNormalizer",
                "lowercase": lowercase,
                "strip_accents": strip_accents,
            },
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {
                "type": "TemplateProcessing",
                "single": [cls, {"Sequence": {"id": "A"}}, sep],
                "special_tokens": {token: {"ids": [ids[token]]} for token in SPECIAL},
            },
            "model": {"type": "WordPiece", "unk_token": "[UNK]", "vocab": ids},
        }
        write_json(self.folder, "tokenizer.json", description | replaced)

    def split(self, text):
        kind = unicodedata.category
        text = "".join(c for c in text if c in "\t\n\r" or kind(c)[0] != "C" and c != "\ufffd")
        if self.strip_accents:
            text = "".join(c for c in unicodedata.normalize("NFD", text) if kind(c) != "Mn")
        text = "".join(map(str.lower, text)) if self.lowercase else text

        def alone(c):
            return c in string.punctuation or kind(c)[0] == "P" or "\u4e00" <= c <= "\u9fff"

        return "".join(f" {c} " if alone(c) else c for c in text).split()

    def pieces(self, word, prefix=""):
        """None if the word is unknown."""
        if not word:
            return []
        ends = [n for n in range(1, len(word) + 1) if prefix + word[:n] in VOCABULARY]
        rest = self.pieces(word[ends[-1] :], "##") if ends and len(word) <= 100 else None
        return None if rest is None else [prefix + word[: ends[-1]], *rest]

    def tokens(self, text):
        found = []
        for part in re.split(f"({'|'.join(map(re.escape, SPECIAL))})", text):
            for word in [part] if part in SPECIAL else self.split(part):
                found += self.pieces(word) or ["[UNK]"]
        return found

    def embed(self, texts, pooling="mean", limit=256, unit_length=True):
        return np.array(
            [self.pool(self.tokens(text)[: limit - 2], pooling, unit_length) for text in texts]
        )

    def pool(self, tokens, pooling="mean", unit_length=True):
        ids = [VOCABULARY.index(token) for token in ["[CLS]", *tokens, "[SEP]"]]
        states = self.words[ids].astype(float) * self.places[1 : len(ids) + 1]
        own = {"mean": states.mean(axis=0), "first": states[0], "model": 0}[pooling]
        vector = own + states.sum(axis=0)
        return vector / np.linalg.norm(vector) if unit_length else vector


def image_model(folder="pixels", shape=("batch", 3, "h", "w"), outputs=("pixels",), **config):
    """The output "pixels" is its input, and "last_hidden_state" has a token for each pixel."""
    nodes = [
        ("moved", "Transpose", ["input"], {"perm": [0, 2, 3, 1]}),
        ("pixels", "Flatten", ["moved"], {}),
        ("last_hidden_state", "Reshape", ["moved", "tokens"], {}),
        ("pooler_output", "GlobalMaxPool", ["input"], {}),
        ("maps", "Identity", ["input"], {}),
    ]
    inputs = [("input", TensorProto.FLOAT, shape)]
    write_graph(f"{folder}/model.onnx", nodes, inputs, outputs, {"tokens": np.array([0, -1, 3])})
    write_json(folder, "preprocessor_config.json", {"size": 8, "do_rescale": False} | config)


def write_photos(folder="photos", each=10):
    """Red, green and blue ones with noise, of many sizes."""
    random = np.random.default_rng(0)
    for channel, label in enumerate(["red", "green", "blue"]):
        Path(folder, label).mkdir(parents=True)
        for number in range(each):
            pixels = random.integers(0, 40, (*random.integers(20, 60, 2), 3), dtype="u1")
            pixels[..., channel] += 200
            Image.fromarray(pixels).save(f"{folder}/{label}/{number}.jpg")


def write_encoders_and_their_inputs():
    TextModel("minilm")
    image_model("dinov2-small", size=2)
    write_photos()
    Path("topics.csv").write_text("name\nlost card\npayments\n")
    tickets = [f"{n},{['card lost', 'pay'][n % 2]} {n * n}" for n in range(40)]
    Path("tickets.csv").write_text("\n".join(["id,body", *tickets]))
