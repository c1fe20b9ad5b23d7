"""What the lanes with collections share: routing, deletion, summaries and the schedule."""
