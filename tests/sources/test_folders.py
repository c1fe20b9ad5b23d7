"""`send --git` and `send --watch`."""

import base64
import errno
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import Mock

import pytest

from siftstream.app.sources.folder import Folder
from siftstream.docs.topics import DOCS_INBOUND
from siftstream.errors import UserError
from siftstream.records.options import Reading
from siftstream.xml.git_history import git_versions
from tests.support.deployment import SIFTSTREAM, eventually


class Repository:
    def __init__(self, folder):
        self.folder, self.commits = folder, []
        folder.mkdir()
        self.git("init", "-q")

    def git(self, *arguments, time=0):
        who = {"NAME": "Ana", "EMAIL": "ana@example.org", "DATE": f"@{time} +0100"}
        names = {f"GIT_{r}_{n}": it for r in ("AUTHOR", "COMMITTER") for n, it in who.items()}
        environment = os.environ | names | {"GIT_CONFIG_GLOBAL": os.devnull}
        options = {"cwd": self.folder, "env": environment, "text": True}
        return subprocess.check_output(["git", *arguments], **options).strip()

    def commit(self, files):
        """None deletes a file."""
        for name, number in files.items():
            path = self.folder / name
            path.parent.mkdir(exist_ok=True)
            lines = "".join(f"<line>{line}</line>\n" for line in range(20))
            path.unlink() if number is None else path.write_text(f"<a n='{number}'>\n{lines}</a>")
        self.git("add", "-A")
        self.git("commit", "-m", "Edit", time=10**9 + len(self.commits))
        self.commits.append(self.git("rev-parse", "HEAD"))


def test_a_history_follows_renames_and_stays_inside_its_folder(tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit({"in/a.xml": 1, "out.xml": 1, "in/.hidden.xml": 1, "in/page.html": 1})
    repository.commit({"in/a.xml": None, "in/b é\n.rss": 2})
    repository.commit({"in/b é\n.rss": None, "in/a.xml": 2})
    versions = list(git_versions(repository.folder / "in"))
    assert [(v.id[0], v.time and v.time - 10**9) for v in versions] == [
        *(("a", 0), ("b", 0), ("b", 1), ("a", None)),
        *(("a", 0), ("a", 1), ("a", 2), ("b", None)),
    ]
    assert len({(v.id, v.version_id) for v in versions}) == len(versions)
    first = {"author": "Ana", "commit": repository.commits[0], "message": "Edit", "path": "a.xml"}
    assert (versions[1].id, versions[1].metadata) == ("b é\n.rss", first)
    with pytest.raises(UserError, match="git cannot read a history"):
        list(git_versions(tmp_path / "none"))


def test_importing_again_adds_only_what_is_new(deployment, tmp_path):
    deployment.start("--lanes", "xml", "--partitions", 1, ready=False)
    repository = Repository(tmp_path / "repository")
    send = "send", "xml.versions", repository.folder, "--git", "--partitions", 1
    for files in {"a.xml": 1, "gone.xml": 9}, {"a.xml": 2}, {"a.xml": 1}, {"gone.xml": None}:
        repository.commit(files)
    deployment.run(*send)
    repository.commit({"a.xml": None, "b.xml": 3})
    deployment.run(*send)
    repository.commit({"b.xml": 4})
    deployment.run(*send)
    deployment.workers[0].wait_until_ready()
    changes = deployment.read_json("xml.changes", at_least=11)
    assert [(c["id"][0], "deleted" if c.get("deleted") else c["version"]) for c in changes] == [
        *(("a", 1), ("g", 1), ("a", 2), ("a", 3), ("g", "deleted")),
        *(("b", 1), ("b", 2), ("b", 3), ("b", 4), ("a", "deleted"), ("b", 5)),
    ]
    last = changes[-1]
    assert (last["time"], last["metadata"]["commit"]) == (10**9 + 5, repository.commits[-1])


def test_a_watcher_follows_a_folder_and_catches_up(deployment, tmp_path):
    folder, log = tmp_path / "feed", tmp_path / "log"
    folder.mkdir()

    @contextmanager
    def watching():
        command = [*SIFTSTREAM, "send", "xml.versions", folder, "--watch", *deployment.flags]
        with log.open("w") as stream, subprocess.Popen(command, stderr=stream) as process:
            try:
                eventually(lambda: "Watching" in log.read_text() or process.poll())
                yield
            finally:
                process.kill()

    def sent(count):
        records = deployment.read_json("xml.versions", at_least=count)
        return sorted((r["id"], base64.b64decode(r.get("xml_base64", ""))) for r in records)

    for name in "a.xml", "b.xml", "c.xml", "same.xml":
        (folder / name).write_text("<a/>")
    (folder / "notes.txt").write_text("No XML")
    with watching():
        expected = sent(4)
        (folder / "a.xml").unlink()
        assert sent(5) == sorted(expected := [*expected, ("a.xml", b"")])
    (folder / "b.xml").write_text("<b/>")
    (folder / "c.xml").rename(folder / "d.xml")
    with watching():
        assert sent(8) == sorted(
            [*expected, ("b.xml", b"<b/>"), ("c.xml", b""), ("d.xml", b"<a/>")]
        )


def test_a_file_that_failed_to_open_is_tried_again(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("One")
    watched = Folder(DOCS_INBOUND, tmp_path, Reading(), None)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", Mock(side_effect=OSError(errno.EIO, "Input/output error")))
        assert [*watched.changes(10**6), *watched.changes(10**6)] == []
    assert [change.name for change in watched.changes(10**6) if change.value] == ["a.txt"]


def test_neither_a_save_under_way_nor_a_missing_folder_deletes(tmp_path):
    (folder := tmp_path / "feed").mkdir()
    (folder / "a.txt").write_text("One")
    watched = Folder(DOCS_INBOUND, folder, Reading(), "desk")

    def look():
        changes = list(watched.changes(10**6))
        watched.remember(changes)
        return [json.loads(change.value) for change in changes]

    assert [look(), look()] == [[], [{"id": "a.txt", "text": "One", "collection": "desk"}]]
    (folder / "a.txt").unlink()
    assert look() == []
    (folder / "a.txt").write_text("Two!")
    assert [look(), look()[0]["text"]] == [[], "Two!"]
    folder.rename(tmp_path / "away")
    assert [look(), look(), look()] == [[], [], []]


def test_two_folders_with_one_file_name_stay_apart_however_often_they_are_sent(
    deployment, tmp_path
):
    for name in "monday", "tuesday":
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(name)
    for name, *flags in ["monday"], ["tuesday"], ["monday"], ["tuesday", "--same-folder"]:
        deployment.run("send", "docs.inbound", tmp_path / name, "--partitions", 1, *flags)
    assert [(r["id"], r["text"]) for r in deployment.read_json("docs.inbound", at_least=4)] == [
        ("a.txt", "monday"),
        (str(tmp_path.resolve() / "tuesday" / "a.txt"), "tuesday"),
        ("a.txt", "monday"),
        ("a.txt", "tuesday"),
    ]
