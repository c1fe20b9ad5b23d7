"""A trained filter."""

import hashlib
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from siftstream import files
from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.kernels import kernel
from siftstream.sms.engine.features import SLOTS, code_points, message_features

FORMAT = Format("sms-model", 1)
STARTER = Path(__file__).parent / "data" / "starter.model"


class Model:
    threshold = 0.5

    def __init__(self, weights: NDArray[np.float32]) -> None:
        self.weights = weights
        self.name = hashlib.sha256(weights.tobytes()).hexdigest()[:12]

    @classmethod
    def starter(cls) -> Self:
        return cls.load(STARTER)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls.from_bytes(files.read_bytes(Path(path)))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        payload = FORMAT.unseal(content)
        try:
            weights = np.frombuffer(zlib.decompress(payload), np.float16).reshape(SLOTS, 2)
        except (ValueError, zlib.error) as error:
            raise UserError("the sms-model file is damaged") from error
        return cls(weights.astype(np.float32))

    def to_bytes(self) -> bytes:
        return FORMAT.seal(zlib.compress(self.weights.astype(np.float16).tobytes()))

    def score(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """The probability that each text is spam."""
        return _score(*code_points(texts), self.weights)

    def explain(self, text: str) -> dict[str, Any]:
        words = text.split()[:200]
        whole, *without = self.score([text, *(text.replace(word, "") for word in words)]).tolist()
        evidence = [
            {"feature": w, "weight": whole - s} for w, s in zip(words, without, strict=True)
        ]
        return {"score": whole, "model": self.name, "evidence": evidence}


@kernel
def _score(
    codes: NDArray[np.uint32], bounds: NDArray[np.int64], weights: NDArray[np.float32]
) -> NDArray[np.float64]:
    scores = np.empty(len(bounds) - 1)
    seen, slots = np.zeros(SLOTS, np.uint8), np.empty(SLOTS + 1, np.int32)
    for n in range(len(scores)):
        total, square = 0.0, 1e-9
        for slot in slots[: message_features(codes[bounds[n] : bounds[n + 1]], seen, slots)]:
            total += weights[slot, 0]
            square += weights[slot, 1]
        scores[n] = 1 / (1 + np.exp(-6 * (total / np.sqrt(square) - 0.5)))
    return scores
