"""The `campaigns` collection on a worker."""
