"""The manual's examples run, its links lead somewhere, and its settings are the real ones."""

import dataclasses
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from siftstream.app.lanes import LANES
from siftstream.app.sources.settings import SourceSettings
from siftstream.program.settings import KafkaSettings, WorkerSettings
from tests.support.deployment import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    earlier_python = ""
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            earlier_python += code
        shell, python = ["bash", "-e", "-c", code], [sys.executable, "-c", earlier_python]
        result = subprocess.run(
            shell if language == "sh" else python,
            cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True,
        )  # fmt: skip
        assert result.returncode == 0, f"{code}\n{result.stderr}"


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (heading and heading not in anchors(target)):
                broken.append(f"{page.name}: {file}#{heading}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_setting_is_documented():
    groups = [
        KafkaSettings,
        WorkerSettings,
        SourceSettings,
        *(LANES[lane].settings for lane in LANES),
    ]
    flags = {f"--{f.name.replace('_', '-')}" for group in groups for f in dataclasses.fields(group)}
    documented = set(re.findall(r"--[a-z0-9-]+", "".join(page.read_text() for page in PAGES)))
    documented |= {flag.replace("--no-", "--") for flag in documented}
    assert flags - documented == set()
