import importlib
import re

import yaml

from siftstream.app.lanes import LANES
from tests.deploy.tools import ALERTS, PANELS, PROMETHEUS, run
from tests.support.deployment import ROOT

ALERT_TESTS = ROOT / "tests/deploy/alerts.test.yml"
PAGE = ROOT / "docs/monitoring.md"


def table_rows(prefix):
    rows = re.findall(rf"^\| `({prefix}\w+)` \| (.*) \|$", PAGE.read_text(), re.MULTILINE)
    return {name: cells.split(" | ") for name, cells in rows}


def declared_metrics():
    for path in sorted(ROOT.glob("s*/siftstream/**/metrics.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts[1:])
        for metric in vars(importlib.import_module(module)).values():
            if hasattr(metric, "_name") and not isinstance(metric, type):
                yield metric


def test_prometheus_accepts_the_configuration():
    run("promtool", "check", "config", "--lint-fatal", PROMETHEUS / "prometheus.yml")


def test_alerts_fire_when_they_should_and_only_then():
    run("promtool", "test", "rules", ALERT_TESTS)


def test_every_alert_has_a_case_that_fires_it():
    assert set(re.findall(r"Siftstream\w+", ALERT_TESTS.read_text())) == ALERTS.keys()


def test_the_manual_gives_each_alerts_severity_and_advice():
    assert {name: (cells[0], cells[-1]) for name, cells in table_rows("Siftstream").items()} == {
        name: (rule["labels"]["severity"], rule["annotations"]["advice"])
        for name, rule in ALERTS.items()
    }


def test_the_manual_lists_the_declared_metrics():
    expected = {}
    for metric in declared_metrics():
        [family] = metric.collect()
        labels = metric._labelnames if hasattr(metric, "_labelnames") else metric._labels
        name = family.name + "_total" * (family.type == "counter")
        expected[name] = [family.type, ", ".join(labels) or "none", family.documentation]
    assert table_rows("siftstream_") == expected


def test_the_dashboard_has_a_row_for_each_lane():
    rows = []
    for panel in PANELS:
        if panel["type"] == "row":
            rows.append(set())
        for target in panel.get("targets", ()):
            rows[-1].update(re.findall(r'lane="(\w+)"', target["expr"]))
    assert rows == [set(), *({lane} for lane in LANES)]


def test_panels_do_not_overlap():
    cells = [
        (x, y)
        for place in (panel["gridPos"] for panel in PANELS)
        for x in range(place["x"], place["x"] + place["w"])
        for y in range(place["y"], place["y"] + place["h"])
    ]
    assert len(set(cells)) == len(cells)


def test_panels_use_the_provisioned_data_source():
    provisioned = ROOT / "deploy/grafana/provisioning/datasources/prometheus.yml"
    [source] = yaml.safe_load(provisioned.read_text())["datasources"]
    assert {panel["datasource"]["uid"] for panel in PANELS if "targets" in panel} == {source["uid"]}
