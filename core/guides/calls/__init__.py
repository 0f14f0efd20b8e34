"""From probabilities to calls and quadrants."""
