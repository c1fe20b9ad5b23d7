from siftstream.app.sources.folder import Stamp
from siftstream.app.sources.folder_ids import claimed_path


def test_watched_file_format_1():
    assert Stamp.unsealed(b"siftstream watched-file 1 e4ef40e6\n[3,4,5,6]") == (3, Stamp(4, 5, 6))


def test_first_folder_format_1():
    assert claimed_path(b"siftstream first-folder 1 bbf60f00\n/srv/inbox") == "/srv/inbox"
