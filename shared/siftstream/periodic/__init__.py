"""What the lanes that run on a schedule share. A lane supplies a `method.Method`."""
