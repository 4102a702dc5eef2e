"""A word script that cuts common English and Russian endings off words.

alm train stems.db corpus.txt --word-script stem.py
"""

import re

ENDINGS = "ing ed es s ами ями ого его ому ему ах ях ов ей ой ый ий ая ые а я ы и у ю е о"


def init():
    """Called once, before the first word."""
    global ending
    ending = re.compile(rf"(?<=\w\w\w)(?:{'|'.join(ENDINGS.split())})$", re.IGNORECASE)


def run(word, context):
    """The word to count. `context` lists the tokens before it in its sentence."""
    is_name = word[0].isupper() and context
    return word if is_name else ending.sub("", word)
