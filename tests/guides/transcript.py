"""Types a guide into a shell on a terminal, and compares what comes back.

An `sh` block runs whole. In a `console` block each `$` line is a command, and the lines below it
are its output: spacing is free, `...` is any text, and `<name>` is a word that later commands use.
"""

import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

BLOCK = re.compile(r"^```(sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PLACEHOLDER = re.compile(r"<(\w+)>")
ENDED = re.compile(rb"\x1e(\d+)\x1e")
STYLE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


def steps(page):
    for language, code in BLOCK.findall(page.read_text()):
        yield from [(code, "")] if language == "sh" else COMMAND.findall(code)


def filled_in(text, values):
    return PLACEHOLDER.sub(lambda name: values.get(name[1], name[0]), text)


def match(expected, printed):
    """The placeholders' values, or None if the output is another."""
    pattern = " ?.*? ?".join(re.escape(" ".join(part.split())) for part in expected.split("..."))
    found = re.fullmatch(PLACEHOLDER.sub(r"(?P<\1>\\S+)", pattern), " ".join(printed.split()))
    return found and found.groupdict()


class Shell:
    def __init__(self, folder, environment):
        self._screen, terminal = pty.openpty()
        self._bash = subprocess.Popen(
            ["bash", "-o", "pipefail"], stdin=subprocess.PIPE, stdout=terminal, stderr=terminal,
            cwd=folder, env=environment | {"TERM": "dumb"}, text=True,
            start_new_session=True,
        )  # fmt: skip
        os.close(terminal)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self._bash.pid, signal.SIGKILL)
        with suppress(BrokenPipeError):
            self._bash.communicate()
        os.close(self._screen)

    def run(self, command):
        print(f"{{ {command}\n}} </dev/null", file=self._bash.stdin)
        print(r"printf '\036%d\036' $?", file=self._bash.stdin, flush=True)
        printed = b""
        while not (end := ENDED.search(printed)):
            printed += os.read(self._screen, 65_536)
        return int(end[1]), STYLE.sub("", printed[: end.start()].decode())
