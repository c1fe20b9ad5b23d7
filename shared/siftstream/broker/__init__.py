"""A real Apache Kafka, run as a child process."""
