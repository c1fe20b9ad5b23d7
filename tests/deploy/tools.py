"""The deployment's files, and the outside programs that check them."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from tests.support.deployment import ROOT

PROMETHEUS = ROOT / "deploy/prometheus"
RULES = [
    rule
    for group in yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}
PANELS = json.loads((ROOT / "deploy/grafana/dashboards/siftstream.json").read_text())["panels"]


def program(name):
    """Users may lack it, but CI must not."""
    if path := shutil.which(name):
        return path
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return stop(f"{name} is not installed")


def run(name, *arguments, check=True, **options):
    command = [program(name), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result
