"""Finds Java and fetches Kafka's own jars from Maven Central."""

import functools
import logging
import os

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
    import jgo
    from jgo.config import GlobalSettings
    from jgo.util.java import JavaLocator, JavaSource

    try:
        java = JavaLocator(JavaSource.SYSTEM).locate(17)
    except RuntimeError as error:
        raise UserError(
            "the embedded Kafka needs Java 17 or later on PATH: install it "
            "(Debian: apt-get install default-jre-headless), or pass --brokers"
        ) from error
    if not any(GlobalSettings.load().cache_dir.rglob(f"kafka_2.13-{KAFKA_VERSION}.jar")):
        logging.getLogger(__name__).warning(f"Downloading Apache Kafka {KAFKA_VERSION} (45 MB).")
    try:
        jars = jgo.build(_ARTIFACTS).all_jars
    except (OSError, RuntimeError, ValueError) as error:
        raise UserError(
            f"could not download Apache Kafka from Maven Central ({type(error).__name__}): "
            "check the network or proxy and try again, or pass --brokers"
        ) from error
    return str(java), "-cp", os.pathsep.join(map(str, jars))
