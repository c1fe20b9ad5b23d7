"""What a user would otherwise build. `python peers.py FILE K` runs LSA k-means."""

import json
import lzma
import sys

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.preprocessing import normalize

_LINKED = 5000


def tf_idf_k_means(counts, k, seed):
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    return KMeans(k, n_init=3, random_state=seed).fit_predict(weights)


def lsa_k_means(counts, k, seed):
    return _cluster_latent(TfidfTransformer(sublinear_tf=True).fit_transform(counts), k, seed)


def _cluster_latent(weights, k, seed):
    latent = normalize(TruncatedSVD(100, random_state=seed).fit_transform(weights))
    return KMeans(k, n_init=10, random_state=seed).fit_predict(latent)


def tomotopy_model(counts, topics, seed):
    """A model of the rows that are not empty, with siftstream's priors held fixed."""
    import tomotopy

    model = tomotopy.LDAModel(k=topics, alpha=0.1, eta=0.01, seed=seed)
    model.optim_interval = 0
    for start, end in zip(counts.indptr, counts.indptr[1:], strict=False):
        terms = np.repeat(counts.indices[start:end], counts.data[start:end].astype(int))
        if len(terms):
            model.add_doc(list(map(str, terms.tolist())))
    return model


def tomotopy_average_link(counts, k, seed):
    """Links a sample of the topic mixtures; the other documents join the nearest centre."""
    model = tomotopy_model(counts, k, seed)
    model.train(100, workers=1)
    mixtures = np.full((counts.shape[0], k), 1 / k)
    mixtures[np.diff(counts.indptr) > 0] = [document.get_topic_dist() for document in model.docs]
    points = normalize(mixtures)
    sample = np.random.default_rng(seed).permutation(len(points))[:_LINKED]
    linked = fcluster(linkage(points[sample], "average", "cosine"), k, "maxclust") - 1
    centres = normalize([points[sample][linked == n].mean(0) for n in range(linked.max() + 1)])
    labels = (points @ centres.T).argmax(1)
    labels[sample] = linked
    return labels


def main(path, k):
    with (lzma.open if path.endswith(".xz") else open)(path, "rb") as lines:
        records = list(map(json.loads, lines))
    vectoriser = TfidfVectorizer(stop_words="english", min_df=3, max_df=0.5, sublinear_tf=True)
    labels = _cluster_latent(vectoriser.fit_transform(r["text"] for r in records), int(k), 0)
    for record, label in zip(records, labels.tolist(), strict=True):
        print(json.dumps({"id": record["id"], "cluster": label}))


if __name__ == "__main__":
    main(*sys.argv[1:])
