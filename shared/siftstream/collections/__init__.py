"""What the lanes with collections share: routing, settings, deletion, memory and the schedule."""
