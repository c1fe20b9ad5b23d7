"""NMI and ARI over three seeds, scored by scikit-learn."""

from statistics import mean

from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from benchmarks.docs import corpora, peers
from benchmarks.report import table
from siftstream import docs
from siftstream.docs.engine.clustering import selected_counts
from siftstream.docs.engine.corpus import Corpus
from siftstream.docs.engine.options import Options

SEEDS = (0, 1, 2)
PEERS = {
    "TF-IDF k-means": peers.tf_idf_k_means,
    "LSA k-means": peers.lsa_k_means,
    "tomotopy, average link": peers.tomotopy_average_link,
}


def run(data, names=corpora.NAMES):
    given, found = [], []
    for name in names:
        texts, labels = corpora.load(data, name)
        k = len(set(labels))
        ours = [docs.cluster(texts, k, seed=seed).labels for seed in SEEDS]
        scores = nmi(labels, ours)
        row = {"corpus": name, "k": k, "siftstream": both(labels, ours), "worst seed": min(scores)}
        row["--method paper, one seed"] = both(
            labels, [docs.cluster(texts, k, method="paper").labels]
        )
        counts = counts_of(texts)
        for title, peer in PEERS.items():
            row[title] = both(labels, [peer(counts, k, seed) for seed in SEEDS])
        given.append(row)
        found.append(with_k_found(name, texts, labels, scores))
    table("Documents with the true k: NMI / ARI, mean of three seeds", given)
    table("Documents with k found", found)


def short_texts(data, size=2000):
    """The first line of each document: a headline, a subject or a question."""
    rows = []
    for name in corpora.NAMES:
        texts, labels = (column[:size] for column in corpora.load(data, name))
        lines = [text.partition("\n")[0] for text in texts]
        given = [docs.cluster(lines, len(set(labels)), seed=seed).labels for seed in SEEDS]
        rows.append(with_k_found(name, lines, labels, nmi(labels, given)))
    table("Titles alone, with k found", rows)


def with_k_found(name, texts, labels, scores_with_true_k):
    free = [docs.cluster(texts, seed=seed).labels for seed in SEEDS]
    losses = [given - own for given, own in zip(scores_with_true_k, nmi(labels, free), strict=True)]
    return {
        "corpus": name,
        "true k": len(set(labels)),
        "k found": ", ".join(str(len(set(each))) for each in free),
        "NMI / ARI": both(labels, free),
        "mean NMI lost": round(mean(losses), 3),
        "most lost": round(max(losses), 3),
    }


def counts_of(texts):
    """The peers get the same stop words, stems and cut-offs."""
    return selected_counts(Corpus.of([text.encode() for text in texts]), Options())[1]


def nmi(labels, runs):
    return [normalized_mutual_info_score(labels, each) for each in runs]


def both(labels, runs):
    ari = mean(adjusted_rand_score(labels, each) for each in runs)
    return f"{mean(nmi(labels, runs)):.3f} / {ari:.3f}"
