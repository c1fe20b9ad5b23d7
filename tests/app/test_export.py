import csv
import io
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from siftstream.program.client import Service
from siftstream.records.exporting import csv_lines
from tests.support.deployment import eventually, json_lines, siftstream

MONDAY = "title,description,author,date\nJam,The printer jams,Ana,2026-02-02\nVPN,No VPN,=1+1,\n"
TUESDAY = "title,description\nLocked,My account is locked\nLocked,My account is locked\n"


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_what_was_sent_comes_out_once_with_its_metadata(deployment, tmp_path):
    url = deployment.start("--lanes", "docs").url
    for table in MONDAY, TUESDAY, MONDAY:
        deployment.run("send", "docs.inbound", "-", "--collection", "desk", input=table)
    service = Service(url)
    service.send("docs", [{"id": "last", "text": "A new laptop"}], "desk")
    eventually(lambda: deployment.backlog("docs", "docs.inbound", 4) == 0)
    eventually(lambda: service.latest("docs", "desk", run=True)["items"] == 5)
    export = "export", "docs", "--collection", "desk", "--url", url
    members = json_lines(siftstream(*export).stdout)
    assert members == list(service.members("docs", "desk"))
    assert all(member["cluster"] is not None for member in members)
    siftstream(*export, "--out", tmp_path / "desk.csv")
    rows = {row["title"]: row for row in rows_of((tmp_path / "desk.csv").read_bytes())}
    assert (rows["Jam"]["author"], rows["Jam"]["time"]) == ("Ana", "2026-02-02")
    assert rows["VPN"]["author"] == "'=1+1"


def test_an_export_waits_while_a_collection_moves():
    statuses = [200, 503, 503]

    class Moving(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(statuses.pop())
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(b'{"members": [{"id": "a"}], "next": null}')

    with HTTPServer(("127.0.0.1", 0), Moving) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        members = list(Service(f"http://127.0.0.1:{server.server_port}").members("docs"))
        server.shutdown()
    assert (members, statuses) == ([{"id": "a"}], [])


@pytest.mark.parametrize("name", ["", "campaigns"])
def test_a_collection_that_would_refuse_every_record_is_refused_at_once(name):
    done = siftstream("send", "docs.inbound", "-", "--collection", name, input="hi", check=False)
    assert (done.returncode, "--collection" in done.stderr) == (2, True)


@pytest.mark.parametrize("text", ["=A1", "+44 20", "-2+3", "@x", " =A1", "\t1"])
def test_no_cell_is_a_formula(text):
    [row] = rows_of(b"".join(csv_lines([{"id": text, "metadata": {text: -1.5, "id": "-7"}}])))
    assert row == {"id": f"'{text}", f"'{text}": "-1.5", "metadata.id": "-7"}
