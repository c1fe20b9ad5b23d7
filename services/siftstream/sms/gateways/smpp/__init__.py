"""A proxy between SMPP 3.4 clients and their SMS centre."""
