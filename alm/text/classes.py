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

ROMAN = "<rnum>"
"""Roman numerals. Their token is `<num>`, but a list of classes can name them alone."""

WORD = ""
"""In place of a class: the token counts as itself."""

INVISIBLE = "<invisible>"
"""In place of a class: a control character or the like, which is never counted."""
