"""The GA-Bayes filter, a file per step."""
