"""Rough sets on incomplete tables: the exact theory (`analysis`) and the miner (`mining`)."""
