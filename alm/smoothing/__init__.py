"""From counts to probabilities: a small file per method, and the recursion once."""
