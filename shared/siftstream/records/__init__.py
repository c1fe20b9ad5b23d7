"""Files and sources in, named fields out."""
