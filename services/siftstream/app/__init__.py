"""Puts the lanes together: the worker, the command, the demo and the console."""
