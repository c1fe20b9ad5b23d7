"""Bat-Cluster: a force-directed layout, bats that cut it into clusters, and refinement."""
