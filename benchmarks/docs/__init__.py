"""Document clustering: quality and speed beside scikit-learn, tomotopy and MiniLM."""

from pathlib import Path

from benchmarks.docs import embeddings, new_topics, quality, sampler, search, speed, stream


def run(data: Path) -> None:
    quality.run(data)
    quality.short_texts(data)
    embeddings.run(data)
    new_topics.run(data)
    search.run(data)
    sampler.run(data)
    speed.run(data)
    stream.run(data)
