"""Models that are worked out at query time from others, or that the user brings."""
