"""Whether a campaign grows or has stopped, which changes with the clock and not only with a run."""

from typing import Any

# Less change than this is noise.
_STEADY = 0.25
_LEAST_SILENCE_SECONDS, _SILENT_GAPS = 60, 5
_RUN_SECONDS = 15


def with_trends(summary: dict[str, Any], now: float, interval: float) -> dict[str, Any]:
    # Spam that came more than an interval ago would have brought a newer run.
    known_until = max(summary.get("time", 0), now - interval - _RUN_SECONDS)
    campaigns = [each | {"trend": _trend(each, known_until)} for each in summary["clusters"]]
    return summary | {"clusters": campaigns}


def _trend(campaign: dict[str, Any], known_until: float) -> str:
    silence = max(_LEAST_SILENCE_SECONDS, _SILENT_GAPS * campaign.get("gap_seconds", 0))
    if known_until - campaign["last_seen"] > silence:
        return "quiet"
    growth = campaign["growth"]
    if growth is None or not campaign["recent"]:
        return "new" if campaign["recent"] else "quiet"
    return "steady" if abs(growth) < _STEADY else "up" if growth > 0 else "down"
