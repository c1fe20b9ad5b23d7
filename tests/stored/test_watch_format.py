from siftstream.app.sources.folder import Stamp


def test_watched_file_format_1():
    assert Stamp.unsealed(b"siftstream watched-file 1 e4ef40e6\n[3,4,5,6]") == (3, Stamp(4, 5, 6))
