"""Finds every worker through the lanes' consumer groups, and adds up their reports."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from itertools import zip_longest

import aiohttp
from pydantic import BaseModel, Field, ValidationError

from siftstream.app.console.letters import Letters, Waiting
from siftstream.app.console.report import STEP_SECONDS, LaneReport, WorkerReport
from siftstream.app.lanes import LANES
from siftstream.errors import Unavailable, UserError
from siftstream.kafka.connection import OUTAGES, explain
from siftstream.runtime.runtime import Runtime

_PATIENCE_SECONDS = 3
_STEPS_IN_A_RATE = 2


class Worker(BaseModel):
    address: str
    problem: str | None = Field(description="Why it gave no report, if it did not.")
    lanes: dict[str, str | None] = Field(description="Each lane's problem there, or null.")
    partitions: int | None = None
    rate: float | None = None
    version: str | None = None
    started: float | None = None
    memory_bytes: int | None = None


class LaneTotals(BaseModel):
    workers: int
    ready_workers: int
    rate: float = Field(description="Records a second, over the last two steps.")
    rates: list[float] = Field(description="Records a second in each step, oldest first.")
    lag: int = Field(description="With no worker to report it, by the committed offsets.")
    expired: int = Field(description="Input that Kafka deleted before it was read.")
    last_batch: float | None
    last_run: float | None = Field(description="The newest result of a lane with a schedule.")
    overdue_seconds: float


class Verdicts(BaseModel):
    spam_ratio: float | None = Field(description="Over all the steps; null without messages.")
    ham_rates: list[float]
    spam_rates: list[float]


class Overview(BaseModel):
    time: float
    served_by: str
    brokers: str
    prefix: str
    problem: str | None = Field(description="Why Kafka gave no answer, if it did not.")
    step_seconds: int = STEP_SECONDS
    workers: list[Worker]
    lanes: dict[str, LaneTotals]
    sms: Verdicts
    dead_letters: Waiting | None


async def overview(
    runtime: Runtime, own: WorkerReport, letters: Letters, credentials: Mapping[str, str]
) -> Overview:
    """It answers in an outage too, with what this worker knows of itself."""
    others: dict[str, list[str]] = {}
    committed_lags: dict[str, int] = {}
    waiting = problem = None
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            others = await _other_workers(runtime)
            for name, lane in LANES.items():
                if name not in own.lanes:
                    committed_lags[name] = await runtime.committed_lag(name, lane.inputs)
            waiting = await letters.waiting()
    except (Unavailable, UserError) as error:
        problem = str(error)
    except OUTAGES as error:
        problem = explain(error)
    asked = await asyncio.gather(*(_ask(address, credentials) for address in others))
    answers = dict(zip(others, asked, strict=True)) | {runtime.address: own}
    workers = [
        Worker(address=address, problem=answer, lanes=dict.fromkeys(others[address], answer))
        if isinstance(answer, str)
        else _worker(address, answer)
        for address, answer in sorted(answers.items())
    ]
    reports = [answer for answer in answers.values() if isinstance(answer, WorkerReport)]
    lanes = {
        lane: _totals(
            [report.lanes[lane] for report in reports if lane in report.lanes],
            sum(lane in worker.lanes for worker in workers),
            committed_lags.get(lane, 0),
        )
        for lane in LANES
    }
    return Overview(
        time=time.time(),
        served_by=runtime.address,
        brokers=runtime.kafka.brokers,
        prefix=runtime.kafka.prefix,
        problem=problem,
        workers=workers,
        lanes=lanes,
        sms=_verdicts(reports),
        dead_letters=waiting,
    )


async def _other_workers(runtime: Runtime) -> dict[str, list[str]]:
    """The lanes of each, by its address."""
    workers: dict[str, list[str]] = {}
    groups = await asyncio.gather(*map(runtime.members, LANES))
    for lane, members in zip(LANES, groups, strict=True):
        for member in members:
            if member.address != runtime.address:
                workers.setdefault(member.address, []).append(lane)
    return workers


async def _ask(address: str, credentials: Mapping[str, str]) -> WorkerReport | str:
    """A worker's report, or why there is none."""
    try:
        async with aiohttp.request(
            "GET",
            f"http://{address}/v1/worker",
            headers=credentials,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=_PATIENCE_SECONDS),
        ) as answer:
            if answer.status == 401:
                return "has another token"
            if answer.status != 200:
                return f"answers HTTP {answer.status}"
            return WorkerReport.model_validate_json(await answer.read())
    except (aiohttp.ClientError, TimeoutError):
        return "does not answer"
    except ValidationError:
        return "gives an unreadable report"


def _worker(address: str, report: WorkerReport) -> Worker:
    return Worker(
        address=address,
        problem=None,
        lanes={name: lane.problem for name, lane in report.lanes.items()},
        partitions=sum(lane.partitions for lane in report.lanes.values()),
        rate=_current(_added(lane.rates for lane in report.lanes.values())),
        version=report.version,
        started=report.started,
        memory_bytes=report.memory_bytes,
    )


def _totals(reports: list[LaneReport], workers: int, committed_lag: int) -> LaneTotals:
    rates = _added(report.rates for report in reports)
    return LaneTotals(
        workers=workers,
        ready_workers=sum(report.problem is None for report in reports),
        rate=_current(rates),
        rates=rates,
        lag=sum(report.lag for report in reports) if reports else committed_lag,
        expired=sum(report.expired for report in reports),
        last_batch=max(filter(None, (report.last_batch for report in reports)), default=None),
        last_run=max(filter(None, (report.last_run for report in reports)), default=None),
        overdue_seconds=max((report.overdue_seconds for report in reports), default=0),
    )


def _verdicts(reports: list[WorkerReport]) -> Verdicts:
    ham = _added(report.ham_rates for report in reports)
    spam = _added(report.spam_rates for report in reports)
    judged = sum(ham) + sum(spam)
    return Verdicts(
        spam_ratio=sum(spam) / judged if judged else None, ham_rates=ham, spam_rates=spam
    )


def _added(histories: Iterable[list[float]]) -> list[float]:
    """All of them end now, and a newer worker's is shorter."""
    steps = zip_longest(*map(reversed, histories), fillvalue=0.0)
    return [round(sum(step), 3) for step in steps][::-1]


def _current(rates: list[float]) -> float:
    latest = rates[-_STEPS_IN_A_RATE:]
    return round(sum(latest) / max(1, len(latest)), 3)
