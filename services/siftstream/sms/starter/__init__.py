"""Builds the data that ships with the filter: the starter model and the WordNet table."""
