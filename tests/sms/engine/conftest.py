import pytest

from siftstream.sms import Model
from siftstream.sms.engine.corpus import CORPUS


@pytest.fixture(scope="session")
def starter():
    return Model.starter()


@pytest.fixture(scope="session")
def corpus():
    """Every tenth model-written message, as texts and labels."""
    lines = [
        line for path in sorted(CORPUS.glob("*.tsv")) for line in path.read_text().splitlines()[1:]
    ]
    rows = [line.split("\t") for line in lines[::10]]
    return [row[2] for row in rows], [row[0] for row in rows]
