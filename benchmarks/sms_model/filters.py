"""Each filter as a function from training messages to a function that flags spam."""

import tempfile
from pathlib import Path

import fasttext
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from siftstream.sms import train


def siftstream(texts, spam, **options):
    model = train(list(texts), np.where(spam, "spam", "ham").tolist(), **options)
    return lambda unseen: model.score(unseen) >= model.threshold


def multinomial_nb(texts, spam):
    return make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, spam).predict


def linear_svc(texts, spam):
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(vectoriser, LinearSVC(random_state=0)).fit(texts, spam).predict


def fast_text(texts, spam):
    def line(text):
        return " ".join(text.lower().split())

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        lines = (f"__label__{int(s)} {line(t)}\n" for t, s in zip(texts, spam, strict=True))
        path.write_text("".join(lines), encoding="utf-8")
        model = fasttext.train_supervised(
            str(path),
            epoch=25,
            lr=0.5,
            wordNgrams=2,
            minn=2,
            maxn=5,
            dim=20,
            bucket=500_000,
            thread=1,
            verbose=0,
        )

    def flag(unseen):
        labels, _ = model.predict([line(text) for text in unseen])
        return np.array([label == ["__label__1"] for label in labels])

    return flag


FILTERS = {
    "siftstream": siftstream,
    "MultinomialNB": multinomial_nb,
    "TF-IDF + LinearSVC": linear_svc,
    "fastText": fast_text,
}
