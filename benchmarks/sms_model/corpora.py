"""The public SMS sets."""

import zipfile
from pathlib import Path

import numpy as np
from lxml import etree

from benchmarks.report import data_file
from siftstream.sms import read_messages


def labelled(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A file's texts, and which of them are spam."""
    messages = read_messages(data_file(data, "sms", name), labelled=True)
    texts = np.array([message.text for message in messages], object)
    return texts, np.array([message.label == "spam" for message in messages])


def uci_folds(data: Path) -> np.ndarray:
    lines = data_file(data, "sms", "uci-folds.tsv").read_bytes().splitlines()
    return np.array([int(line.partition(b"\t")[0]) for line in lines])


def nus_chat(data: Path) -> np.ndarray:
    path = data_file(data, "sms", "smsCorpus_en_xml_2015.03.09_all.zip")
    with zipfile.ZipFile(path) as archive, archive.open(archive.namelist()[0]) as stream:
        texts = [element.text for _, element in etree.iterparse(stream, tag="text")]
    return np.array(list(dict.fromkeys(filter(None, texts))), object)
