"""New back-off models from old ones: pruned, repaired, edited or mixed."""
