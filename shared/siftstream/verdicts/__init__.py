"""What the filter shares with the lanes that read its verdicts."""
