"""Sentence embeddings from a local ONNX model. Importing this needs the `embeddings` extra."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from reviewer.domain import digest, encodable
from reviewer.domain.errors import ReviewerError
from reviewer.settings.folders import expanded
from reviewer.settings.schema import Settings

WINDOW_TOKENS = 256  # What MiniLM is made for; passages are longer.
HEADING_SHARE = 0.2
_HEADING_CHARACTERS = 100
_MARKUP = re.compile(r"(?:[\s`*|]|[-=~^#+]{2,})+")  # Costs a token a character and means nothing.
_FILES = ("tokenizer.json", "onnx/model.onnx")


class Embedder:
    """Vectors are float32, passed around as bytes. Safe to share between threads."""

    def __init__(self, model: str) -> None:
        try:
            tokenizer, weights = _model_files(model)
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            options = onnxruntime.SessionOptions()
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._size = len(self._vector(self._encode("test")))
        except Exception as error:  # tokenizers and onnxruntime raise Exception itself, or its direct subclasses.
            cause = str(error).strip().partition("\n")[0]
            raise ReviewerError(f"The embedding model {model} could not be loaded ({cause}).") from error
        stat = weights.stat()
        self.identity = digest(str(weights.resolve()), stat.st_size, stat.st_mtime, WINDOW_TOKENS, HEADING_SHARE)

    def passage(self, heading: str, text: str) -> bytes:
        """One vector for each window of the text, mixed with the heading's, which a long text would drown."""
        heading = heading[-_HEADING_CHARACTERS:]
        vectors = np.array([self._vector(window) for window in self._windows(heading, _MARKUP.sub(" ", text))])
        if heading:
            vectors += HEADING_SHARE * (self._vector(self._encode(heading)) - vectors)
        return vectors.tobytes()

    def question(self, text: str) -> bytes | None:
        """None where the model cannot read all of it: to MiniLM, any two Chinese questions look alike."""
        encoding = self._encode(text)
        unknown = {self._tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}
        readable = len(encoding) <= WINDOW_TOKENS and unknown.isdisjoint(encoding.ids)
        return self._vector(encoding).tobytes() if readable else None

    def similarities(self, question: bytes, texts: Sequence[bytes]) -> list[float]:
        """For each embedded text, the cosine between the question and its nearest window."""
        if not texts:
            return []
        windows = np.frombuffer(b"".join(texts), np.float32).reshape(-1, self._size)
        firsts = np.cumsum([0, *(len(text) // len(question) for text in texts[:-1])])
        cosines = np.einsum("ij,j", windows, np.frombuffer(question, np.float32))
        return list(map(float, np.maximum.reduceat(cosines, firsts)))

    def _windows(self, heading: str, text: str) -> list[Encoding]:
        """The text under its heading, halved until each part fits the model."""
        encoding = self._encode(f"{heading}: {text}")
        if len(encoding) <= WINDOW_TOKENS or len(text) < 2:
            return [encoding]
        middle = max(text.find(" ", len(text) // 2, len(text) * 2 // 3), len(text) // 2)
        return self._windows(heading, text[:middle]) + self._windows(heading, text[middle:])

    def _encode(self, text: str) -> Encoding:
        return self._tokenizer.encode(encodable(text), padding=None, truncation=None)

    def _vector(self, encoding: Encoding) -> NDArray[np.float32]:
        given = {"input_ids": encoding.ids, "attention_mask": encoding.attention_mask}
        given["token_type_ids"] = encoding.type_ids
        inputs = {each.name: np.array([given[each.name]], np.int64) for each in self._session.get_inputs()}
        mean = np.atleast_2d(self._session.run(None, inputs)[0][0]).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


def _model_files(model: str) -> list[Path]:
    folder = expanded(model)
    # The working folder is the checkout, where a change could put a folder of the default's name.
    if folder.is_dir() and model != Settings.model_fields["embedding_model"].default:
        return [folder / name if (folder / name).exists() else folder / Path(name).name for name in _FILES]
    if folder.is_absolute() or model.startswith("."):
        raise FileNotFoundError("there is no such folder")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = {name: try_to_load_from_cache(model, name) for name in _FILES}
    return [Path(file if isinstance(file, str) else hf_hub_download(model, name)) for name, file in cached.items()]
