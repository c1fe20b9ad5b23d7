"""The XML files of a git repository, as the versions that its commits made."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from siftstream.errors import UserError
from siftstream.records.files import is_hidden, name_of, note
from siftstream.xml.engine.version import Version
from siftstream.xml.reading import is_xml

# Base64 must leave it within what the topic takes.
_MAX_BLOB_BYTES = 32 * 2**20
# One line of descent, so that importing a longer history only appends. A user's settings for
# `git log` must not change what it prints.
_LOG = (
    *("log", "--reverse", "--first-parent", "--diff-merges=first-parent", "--root", "--relative"),
    *("--raw", "--no-abbrev", "-z", "--find-renames", "-l0", "--no-show-signature", "--no-color"),
    *("--encoding=UTF-8", "--format=%H%x00%at%x00%aN%x00%s", "HEAD", "--"),
)


class _Change(NamedTuple):
    commit: str
    time: int
    author: str
    message: str
    # The file's path before the commit and after it; None where there is no regular file.
    old: str | None = None
    new: str | None = None
    blob: str = ""


def git_versions(folder: Path) -> Iterator[Version]:
    """A document's id is its path inside `folder`. Its history follows it through a rename."""
    if _git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true":
        note(f"{folder} is a shallow clone, so its older versions are missing")
    histories: dict[str, list[_Change]] = {}
    with _batch_reader(folder) as (questions, answers):

        def xml_of(change: _Change, name: str) -> bytes | None:
            path = Path(name)
            if is_hidden(path):
                return None
            questions.write(f"{change.blob}\n".encode())
            questions.flush()
            content = _read_blob(answers, f"{name!r} of commit {change.commit[:12]}")
            return content if content is not None and is_xml(path, content) else None

        for change in _changes(folder):
            moved = histories.pop(change.old, []) if change.old not in (None, change.new) else []
            if change.new and (xml := xml_of(change, change.new)) is not None:
                for each in moved:
                    if (earlier := xml_of(each, change.new)) is not None:
                        yield _version(each, change.new, earlier, f"{each.commit}>{change.commit}")
                histories.setdefault(change.new, [*moved]).append(change)
                yield _version(change, change.new, xml, change.commit)
            if moved:
                yield Version(str(change.old), None, version_id=change.commit)
    if not histories:
        note(f"the last commit has no XML file in {folder}")


def _version(change: _Change, name: str, xml: bytes, version_id: str) -> Version:
    metadata = {"author": change.author, "commit": change.commit, "message": change.message[:1000]}
    if change.new != name:
        metadata["path"] = str(change.new)
    return Version(name, xml, time=change.time, metadata=metadata, version_id=version_id)


def _changes(folder: Path) -> Iterator[_Change]:
    words, commit = iter(_git(folder, *_LOG).split(b"\0")), _Change("", 0, "", "")
    for word in words:
        if word.lstrip().startswith(b":"):
            old_mode, new_mode, _, blob, status = word.decode().strip("\n:").split()
            old = new = name_of(Path(os.fsdecode(next(words))))
            if status.startswith("R"):
                new = name_of(Path(os.fsdecode(next(words))))
            # Links and submodules have other modes.
            was_file, is_file = old_mode.startswith("100"), new_mode.startswith("100")
            yield commit._replace(
                old=old if was_file else None, new=new if is_file else None, blob=blob
            )
        elif word.strip():
            time, author, message = (next(words).decode(errors="replace") for _ in range(3))
            commit = _Change(word.decode().strip(), int(time or 0), author, message)


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
    except FileNotFoundError:
        raise UserError("--git needs the program git, which is not installed") from None
    if done.returncode:
        why = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UserError(f"git cannot read a history in {folder}: {why.removeprefix('fatal: ')}")
    return done.stdout


@contextmanager
def _batch_reader(folder: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    command = ["git", "-C", str(folder), "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:
        assert git.stdin and git.stdout
        yield git.stdin, git.stdout


def _read_blob(answers: IO[bytes], what: str) -> bytes | None:
    header = answers.readline().split()
    if len(header) != 3:
        raise UserError(f"the repository lacks {what}")
    size = int(header[2])
    if size <= _MAX_BLOB_BYTES:
        return answers.read(size + 1)[:-1]
    note(f"Skipped {what}: it is larger than {_MAX_BLOB_BYTES:,} bytes")
    for start in range(0, size + 1, 2**20):
        answers.read(min(2**20, size + 1 - start))
    return None
