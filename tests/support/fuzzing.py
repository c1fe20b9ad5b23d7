"""Seeded damage to good input. `make fuzz` tries thirty times as much as `make test`."""

import os
import random

from siftstream.errors import UserError

SCALE = int(os.environ.get("SIFTSTREAM_FUZZ_SCALE", "1"))
# Pieces that mean something in MessagePack, and in JSON.
PACKED = [b"\xdd\xff\xff\xff\xff", b"\xc6\x7f\xff\xff\xff", b"\xcf" + b"\xff" * 8, b"\x91" * 2000]
JSON = [*b'{ } [ ] , : " null true 1e999 \\ud800 \\u0000'.split(), b"\n", b"[" * 2000]
_EDGES = (b"\0", b"\xff", b"\x7f", b"\x80", b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0" * 8, b"9" * 30)


def mutations(samples, count, words=()):
    """`count` damaged copies of the samples. `words` are pieces that the parser looks for."""
    chance, pieces = random.Random(0), [*_EDGES, *words]
    for _ in range(count * SCALE):
        content = bytearray(chance.choice(samples))
        for _ in range(chance.choice((1, 1, 2, 4))):
            start = chance.randrange(len(content) + 1)
            end = start + chance.choice((0, 1, 1, 2, 8, 64))
            donor = chance.choice(samples)
            taken = chance.randrange(len(donor) + 1)
            match chance.randrange(7):
                case 0:
                    del content[start : chance.choice((end, end, len(content)))]
                case 1:
                    content[start:end] = donor[taken : taken + chance.randrange(64)]
                case 2:
                    content[start:start] = content[start:end] * chance.choice((1, 3, 200))
                case 3:
                    content[start:end] = chance.choice(pieces)
                case 4:
                    piece = chance.choice(pieces)
                    content[start : start + len(piece)] = piece
                case 5:
                    content[start : start + 1] = chance.randbytes(1)
                case _ if start < len(content):
                    content[start] ^= 1 << chance.randrange(8)
        yield bytes(content)


def fuzz(parse, samples, count, words=()):
    """`parse` may return or raise `UserError`, and must do each at least once."""
    for sample in samples:
        parse(sample)
    outcomes = set()
    for content in mutations(samples, count, words):
        try:
            parse(content)
            outcomes.add("accepted")
        except UserError:
            outcomes.add("refused")
        except Exception as error:
            error.add_note(f"input: {content[:2000]!r}")
            raise
    assert outcomes == {"accepted", "refused"}, "the damage does not reach both paths"
