"""Kafka's protocol. No other package imports aiokafka or knows its internals."""
