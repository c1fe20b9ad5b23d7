"""The public corpora."""

import csv
import gzip
import html
import lzma
import random
import re
import zipfile

import numpy as np

from siftstream.sms.engine.grouping import near_duplicate_groups

_TAB_SEPARATED = {"UCI": "SMSSpamCollection", "business-ph": "business-ph.tsv"}
# The file, its columns of text and label, and the label of ham.
_COMMA_SEPARATED = {
    "Indonesian": ("dataset_sms_spam_v1.csv", "Teks", "label", "0"),
    "Indonesian fraud": ("dataset_sms_spam_v1.csv", "Teks", "label", ("0", "2")),
    "India": ("spam_ham_india.csv", "Msg", "Label", "ham"),
    "DS_latest": ("DS_latest.csv.gz", "SMSes", "Labels", "0"),
}


def labelled(folder, name):
    """The texts in a fixed random order, and whether each is spam."""
    if name not in _COMMA_SEPARATED:
        path = folder / _TAB_SEPARATED.get(name, f"world/{name}.tsv.xz")
        content = path.read_bytes()
        lines = (lzma.decompress(content) if path.suffix == ".xz" else content).decode().split("\n")
        rows = [(line.split("\t", 1)[1], line.startswith("spam")) for line in lines if line]
    else:
        file, text, label, ham = _COMMA_SEPARATED[name]
        opener = gzip.open if file.endswith(".gz") else open
        with opener(folder / file, "rt", encoding="utf-8", newline="") as lines:
            rows = [(r[text], not r[label].startswith(ham)) for r in csv.DictReader(lines)]
    random.Random(0).shuffle(rows)
    rows = [row for row in rows if row[0]]
    return [text for text, _ in rows], np.array([spam for _, spam in rows])


def chat(folder, count=20_000):
    """A sample of the NUS corpus, less what is also in UCI."""
    with zipfile.ZipFile(folder / "smsCorpus_en_xml_2015.03.09_all.zip") as archive:
        markup = archive.read(archive.namelist()[0]).decode()
    texts = [html.unescape(text) for text in re.findall(r"<text>(.*?)</text>", markup, re.DOTALL)]
    texts = random.Random(1).sample(texts, count)
    groups = near_duplicate_groups(texts + labelled(folder, "UCI")[0])
    seen = np.isin(groups[:count], groups[count:])
    return [text for text, is_seen in zip(texts, seen, strict=True) if not is_seen]
