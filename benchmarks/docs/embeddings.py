"""Beside sentence embeddings with k-means, on a sample of each corpus."""

import hashlib

import numpy as np
import platformdirs
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from benchmarks.docs import corpora
from benchmarks.docs.quality import SEEDS, both
from benchmarks.report import table
from siftstream import docs

MODEL = "Xenova/all-MiniLM-L6-v2"
# The model's own limit.
_TOKENS, _BATCH = 256, 16


def run(data, names=corpora.NAMES, size=300):
    rows = []
    for name in names:
        texts, labels = (column[:size] for column in corpora.load(data, name))
        k, points = len(set(labels)), embedded(texts)
        peer = [KMeans(k, n_init=10, random_state=seed).fit_predict(points) for seed in SEEDS]
        ours = [docs.cluster(texts, k, seed=seed).labels for seed in SEEDS]
        row = {"corpus": name, "documents": len(texts), "siftstream": both(labels, ours)}
        rows.append(row | {"MiniLM k-means": both(labels, peer)})
    table("Beside sentence embeddings, with the true k: NMI / ARI, mean of three seeds", rows)


def embedded(texts):
    """Cached, since it takes far longer than all the rest."""
    digest = hashlib.sha256("\0".join([MODEL, *texts]).encode()).hexdigest()
    path = (
        platformdirs.user_cache_path("siftstream-benchmarks", ensure_exists=True) / f"{digest}.npy"
    )
    if not path.exists():
        np.save(path, _embed(texts))
    return np.load(path)


def _embed(texts):
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(_TOKENS)
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
    sums = []
    for start in range(0, len(texts), _BATCH):
        batch = tokenizer.encode_batch(texts[start : start + _BATCH])
        ids, mask = np.array([e.ids for e in batch]), np.array([e.attention_mask for e in batch])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums.append((session.run(None, inputs)[0] * mask[:, :, None]).sum(1))
    return normalize(np.vstack(sums))
