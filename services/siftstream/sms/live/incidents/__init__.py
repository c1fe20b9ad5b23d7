"""Attacks that show in who writes to whom, whatever their text scores."""
