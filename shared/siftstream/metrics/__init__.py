"""Every Prometheus metric, a file for each part. No label ever holds a user's value."""

import prometheus_client

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
