"""Logs as JSON Lines on standard error."""

import logging
import math
import time
import traceback
from datetime import UTC, datetime

import orjson

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class JsonFormatter(logging.Formatter):
    """Whatever is passed as `extra` becomes a field."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        entry |= {key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS}
        if record.exc_info and record.exc_info[1]:
            # An exception's own message may quote a user's record, so it stays out.
            entry["error"] = type(record.exc_info[1]).__name__
            entry["traceback"] = "".join(traceback.format_tb(record.exc_info[2]))
        return orjson.dumps(entry, default=str).decode()


def configure_logging(verbose: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level="INFO" if verbose else "ERROR", force=True)
    logging.getLogger("siftstream").setLevel("INFO")
    if not verbose:
        quieten_kafka_client()


def quieten_kafka_client() -> None:
    """It reports every retry of an outage that we report once."""
    for library in ("aiokafka", "asyncio"):
        logging.getLogger(library).setLevel("CRITICAL")


_warned_at: dict[str, float] = {}


def warn_sparingly(log: logging.Logger, message: str) -> None:
    """Once a minute at most, for what may happen to every request."""
    if time.monotonic() > _warned_at.get(message, -math.inf) + 60:
        _warned_at[message] = time.monotonic()
        log.warning(message)
