"""Why is this spam? Rules over the metadata of a sample of the filter's verdicts."""

COLLECTION = "why-spam"
