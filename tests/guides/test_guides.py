"""Every guide does what it says, on one worker that they share."""

import json
import os
import re
import sys
import time
import uuid
from pathlib import Path

import pytest

from siftstream.broker.ports import free_port
from tests.guides.transcript import Shell, filled_in, match, steps
from tests.support.deployment import ROOT, Deployment, eventually, json_lines, siftstream

GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
# These only look, so they are repeated until the worker has caught up.
LOOKS = re.compile(
    r"siftstream (workers|docs|xml|sms (find|customers|incidents|review))(?!.* release )"
    r"|.*--preview$"
)
# Only a first run says so.
COMPILING = re.compile(r"Compiling kernels; later runs use the cache\.\s*")
TOKEN = "token-of-the-guides"


@pytest.fixture(scope="module")
def site(brokers, tmp_path_factory):
    with Deployment(brokers, f"t{uuid.uuid4().hex[:8]}.", tmp_path_factory.mktemp("site")) as site:
        site.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "SIFTSTREAM_BROKERS": brokers,
            "SIFTSTREAM_PREFIX": site.prefix,
            "SIFTSTREAM_TOKEN": TOKEN,
        }
        worker = site.start("--docs-interval", "1", environment=site.environment)
        site.environment |= {"SIFTSTREAM_URL": worker.url, "SIFTSTREAM_PORT": str(free_port())}
        yield site


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_guide(guide, site, tmp_path):
    values, checked = {}, 0
    with Shell(tmp_path, site.environment) as shell:
        for written, expected in steps(guide):
            command = filled_in(written, values)
            deadline = time.monotonic() + (120 if LOOKS.match(command) else 0)
            while True:
                status, printed = shell.run(command)
                printed = COMPILING.sub("", printed)
                found = match(filled_in(expected, values), printed.replace(site.prefix, ""))
                if status == 0 and found is not None:
                    break
                assert time.monotonic() < deadline, f"$ {command}\n{printed}\nexit {status}"
            values |= found
            checked += bool(expected)
    assert checked


def test_other_output_is_noticed():
    expected = "id  verdict\n<id>  spam ...\n"
    assert match(expected, "id verdict\r\nm-1 spam 0.9") == {"id": "m-1"}
    assert match(expected, "id verdict\r\nm-1 ham 0.9") is None
    assert match("", "siftstream: no") is None


def test_review_stores_answers_but_not_skips(site):
    texts = ["The tide tables for Saturday are up", "Choir practice moves to the small hall"]
    site.send("sms.inbound", [{"text": text} for text in texts])

    def review(keys):
        return siftstream("sms", "review", input=keys, env=site.environment)

    eventually(lambda: review("k\nq\n").stdout.count("[q]uit") == 2)
    before = json_lines(site.run("sms", "corrections").stdout)
    result = review("skip\nk\ng\n")
    answered = result.stdout.split("\n")[3]
    after = json_lines(site.run("sms", "corrections").stdout)
    [new] = [each for each in after if each not in before]
    assert new["label"] == "ham"
    assert new["text"][:10] in answered
    assert "Answers stored: 1." in result.stderr


@pytest.mark.parametrize(
    ("arguments", "piped", "cause"),
    [
        (["sms.spam", "1"], "", "partition and offset"),
        (["-", "1", "2"], "", "partition and offset"),
        (["-"], "time  id  verdict", "not what `sms find` prints"),
        (["-"], json.dumps({"verdict": "spam"}), "not what `sms find` prints"),
    ],
)
def test_release_names_a_mistake(site, arguments, piped, cause):
    result = siftstream(
        "sms", "release", *arguments, input=piped, env=site.environment, check=False
    )
    assert result.returncode == 2
    assert cause in result.stderr
