"""The names of the built-in token classes."""

SYMBOL_CLASSES = (
    *("<punct>", "<isolat>", "<math>", "<specl>", "<currency>", "<route>", "<pcards>"),
)
"""Punctuation and symbols: what is written but not a word."""

CLASSES = (
    *("<num>", "<url>", "<date>", "<time>", "<abbr>", "<anum>", "<range>", "<aprox>"),
    *("<score>", "<dimen>", "<fract>", "<greek>", *SYMBOL_CLASSES),
)

SPACE = "<space>"
"""The token between two words in character mode."""
