"""Stored weights are found by hash, so format 1 fixes how a text becomes slots."""

import subprocess
import sys

PROGRAM = """
import zlib
from siftstream.sms import Model
from siftstream.sms.engine.scoring import scan

texts = [
    "Pay the $1.99 fee at https://my-parcel24.example/p?id=7 or call 07700 900123",
    "U w0n a P.R.I.Z.E :-) mail jo@win.test, see www.win.test",
    "привет 中奖 🎉",
]
slots = scan(texts, Model.starter().tables, keep_features=True).rows.slots
print(zlib.crc32(repr(slots.tolist()).encode()))
"""


def test_slots_are_those_of_format_1_whether_compiled_or_read_from_the_cache():
    for _ in range(2):
        assert int(subprocess.check_output([sys.executable, "-c", PROGRAM])) == 649906770
