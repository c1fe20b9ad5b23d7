"""Finds Java and fetches Kafka's own jars from Maven Central."""

import fcntl
import functools
import logging
import shutil
from pathlib import Path

import platformdirs

from siftstream.errors import UserError

# After a crash, 4.3.1 can skip the markers of a transaction whose partition has no leader at that
# moment, which blocks its readers for good. 4.1 waits for the leader.
KAFKA_VERSION = "4.1.2"
# Without the `!` marks, log4j's parent forces a kafka-clients that is too old for the broker.
_ARTIFACTS = (
    f"org.apache.kafka:kafka_2.13:{KAFKA_VERSION}!"
    "+org.apache.logging.log4j:log4j-slf4j-impl:2.25.4!"
)


@functools.cache
def java_command() -> tuple[str, ...]:
    """The start of a command line that runs one of Kafka's main classes."""
    from jgo.util.java import JavaLocator, JavaSource

    try:
        java = JavaLocator(JavaSource.SYSTEM).locate(17)
    except RuntimeError as error:
        raise UserError(
            "the embedded Kafka needs Java 17 or later on PATH: install it "
            "(Debian: apt-get install default-jre-headless), or pass --brokers"
        ) from error
    cache = platformdirs.user_cache_path("siftstream", ensure_exists=True)
    jars = cache / f"kafka-{KAFKA_VERSION}"
    if not jars.exists():
        with (cache / "download.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not jars.exists():
                _download(cache / "download", jars)
    return str(java), "-cp", str(jars / "*")


def _download(scratch: Path, jars: Path) -> None:
    """jgo trusts any file in its cache, also half a one, so it gets an empty cache each time."""
    from jgo.env import EnvironmentBuilder
    from jgo.maven import MavenContext

    logging.getLogger(__name__).warning(f"Downloading Apache Kafka {KAFKA_VERSION} (45 MB).")
    shutil.rmtree(scratch, ignore_errors=True)
    builder = EnvironmentBuilder(MavenContext(repo_cache=scratch / "maven"), scratch / "jgo")
    try:
        fetched = builder.from_endpoint(_ARTIFACTS).all_jars
    except (OSError, RuntimeError, ValueError) as error:
        raise UserError(
            f"could not download Apache Kafka from Maven Central ({type(error).__name__}): "
            "check the network or proxy and try again, or pass --brokers"
        ) from error
    (scratch / "jars").mkdir()
    for jar in fetched:
        shutil.copy(jar, scratch / "jars")
    (scratch / "jars").rename(jars)
    shutil.rmtree(scratch)
