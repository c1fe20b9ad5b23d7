"""The Compose file and the Kubernetes manifests, as their own tools read them."""

import dataclasses
import json
import os
import shutil
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from siftstream.app.lanes import INPUTS
from siftstream.broker.java import KAFKA_VERSION
from siftstream.program.settings import KafkaSettings, WorkerSettings
from siftstream.sms.gateways.smpp.settings import SmppSettings
from tests.deploy.tools import PROMETHEUS, run
from tests.support.deployment import ROOT

SECRETS = ("SIFTSTREAM_TOKEN", "SIFTSTREAM_GATEWAY_TOKEN", "GRAFANA_PASSWORD")
SETTINGS = {
    f"SIFTSTREAM_{field.name.upper()}"
    for group in (KafkaSettings, WorkerSettings, SmppSettings)
    for field in dataclasses.fields(group)
}
STOP_SECONDS = 45


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    for name in ("docker-compose.yml", ".env.example"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def compose(clone, **options):
    environment = {"PATH": os.environ["PATH"], "HOME": str(clone)}
    arguments = "config", "--format", "json"
    return run("docker-compose", *arguments, cwd=clone, env=environment, **options)


def make_env(clone):
    run(clone / "deploy/make-env")
    lines = (clone / ".env").read_text().splitlines()
    return dict(line.split("=") for line in lines if line and not line.startswith("#"))


@pytest.fixture
def services(clone):
    make_env(clone)
    return json.loads(compose(clone).stdout)["services"]


def test_secrets_are_random_private_and_never_overwritten(clone):
    first, text = make_env(clone), (clone / ".env").read_text()
    assert (clone / ".env").stat().st_mode & 0o077 == 0
    assert run(clone / "deploy/make-env", check=False).returncode == 2
    assert (clone / ".env").read_text() == text
    (clone / ".env").unlink()
    secrets = {values[name] for values in (first, make_env(clone)) for name in SECRETS}
    assert [len(secret) for secret in secrets] == [48] * 6


@pytest.mark.parametrize("missing", ["SIFTSTREAM_TOKEN", "GRAFANA_PASSWORD"])
def test_compose_has_no_default_password(clone, missing):
    values = make_env(clone) | {missing: ""}
    (clone / ".env").write_text("".join(f"{name}={value}\n" for name, value in values.items()))
    refusal = compose(clone, check=False)
    assert refusal.returncode != 0
    assert missing in refusal.stderr


def test_services_are_pinned_checked_and_on_loopback(services):
    for service in services.values():
        assert "build" in service or service["image"].partition(":")[2].lstrip("v").count(".") == 2
        assert service["healthcheck"]["test"]
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        volumes = service.get("volumes", ())
        assert "build" in service or any(volume["type"] == "volume" for volume in volumes)
        assert all(Path(each["source"]).is_dir() for each in volumes if each["type"] == "bind")


def test_workers_scale_and_prometheus_finds_them_all(services):
    workers = {name: service for name, service in services.items() if "build" in service}
    [job] = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())["scrape_configs"]
    assert set(job["dns_sd_configs"][0]["names"]) == workers.keys()
    assert not {"ports", "container_name", "volumes"} & workers["worker"].keys()
    for worker in workers.values():
        given = {name for name, value in worker["environment"].items() if value}
        assert {"SIFTSTREAM_TOKEN", "SIFTSTREAM_GATEWAY_TOKEN"} <= given <= SETTINGS
        assert int(worker["stop_grace_period"].removesuffix("s")) > STOP_SECONDS


@pytest.mark.parametrize(("centre", "port"), [("", ""), ("smsc.example:2776", "2775")])
def test_the_front_worker_runs_the_proxy_once_it_has_a_centre(clone, centre, port):
    make_env(clone)
    with (clone / ".env").open("a") as settings:
        print(f"SMPP_CENTRE={centre}", file=settings)
    given = json.loads(compose(clone).stdout)["services"]["front"]["environment"]
    assert (given["SIFTSTREAM_SMPP_UPSTREAM"], given["SIFTSTREAM_SMPP_PORT"]) == (centre, port)


def test_kafka_is_the_tested_release_and_keeps_offsets_longer_than_input(services):
    kafka = services["kafka"]
    assert kafka["image"] == f"apache/kafka:{KAFKA_VERSION}"
    kept_ms = int(kafka["environment"]["KAFKA_OFFSETS_RETENTION_MINUTES"]) * 60_000
    assert kept_ms > max(int(topic.config()["retention.ms"]) for topic in INPUTS)


@pytest.mark.parametrize("with_proxy", [False, True])
def test_kubernetes_manifests_fit_the_schema_and_the_worker(clone, with_proxy):
    listing = clone / "deploy/kubernetes/kustomization.yaml"
    if with_proxy:
        listing.write_text(listing.read_text().replace("# components:", "components:"))
    built = run("kustomize", "build", listing.parent).stdout
    resources = list(yaml.safe_load_all(built))
    for resource in resources:
        for version in ("1.31", "1.34"):
            kubernetes_validate.validate(resource, version, strict=True)
    by_kind = {resource["kind"]: resource for resource in resources}
    assert by_kind["ConfigMap"]["data"].keys() <= SETTINGS
    assert ("SIFTSTREAM_SMPP_PORT" in by_kind["ConfigMap"]["data"]) == with_proxy
    pod = by_kind["Deployment"]["spec"]["template"]
    for service in (resource for resource in resources if resource["kind"] == "Service"):
        assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert pod["spec"]["enableServiceLinks"] is False
    [worker] = pod["spec"]["containers"]
    pause = int(worker["lifecycle"]["preStop"]["exec"]["command"][1])
    assert pod["spec"]["terminationGracePeriodSeconds"] > pause + STOP_SECONDS
    assert worker["ports"][0]["containerPort"] == WorkerSettings().port
