"""What the running filter adds to a model. Nothing here knows of Kafka or of a web server."""
