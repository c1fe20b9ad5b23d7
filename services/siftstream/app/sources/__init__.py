"""Users' existing topics, read into lanes."""
