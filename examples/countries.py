"""A class script that counts all names of one country as one token.

alm train lm.db corpus.txt --class-script countries.py --user-classes usa,russia
"""

NAMES = {
    "<usa>": {"usa", "u.s.", "u.s.a.", "america", "сша", "америка"},
    "<russia>": {"russia", "россия", "рф"},
}


def run(token, word):
    """Whether the word belongs to the class whose token is given."""
    return word.lower() in NAMES[token]
