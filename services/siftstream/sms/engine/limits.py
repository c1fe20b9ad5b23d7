"""How much text the engine takes."""

# Scoring needs some hundred bytes for each character of the longest text.
MAX_TEXT_CHARACTERS = 1_000_000
MAX_TRAINING_TEXTS = 1_000_000
MAX_TRAINING_CHARACTERS = 80_000_000
