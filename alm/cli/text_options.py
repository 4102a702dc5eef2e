"""The options that say how text becomes tokens."""

from typing import Annotated, Any

from typer import Option


def _switch(name: str, help: str) -> Any:
    return Option(name, help=help, show_default=False)


def _file(help: str) -> Any:
    return Option(metavar="FILE", help=help)


def _names(help: str) -> Any:
    return Option(metavar="NAMES", help=help)


def text_options(
    raw: Annotated[
        bool | None, _switch("--raw", "Find sentences, tokens and classes (the default).")
    ] = None,
    pretokenized: Annotated[
        bool | None, _switch("--pretokenized", "A line is a sentence; spaces part its tokens.")
    ] = None,
    chars: Annotated[
        bool | None, _switch("--chars", "A line is a sentence; each character is a token.")
    ] = None,
    keep_case: Annotated[
        bool | None, _switch("--keep-case", "Words that differ in case are different words.")
    ] = None,
    paragraphs: Annotated[
        bool | None, _switch("--paragraphs", "Rejoin wrapped lines; a blank line parts paragraphs.")
    ] = None,
    alphabet: Annotated[
        str | None,
        Option(metavar="LETTERS", help="Words with other letters are <unk>. Takes ranges: a-z."),
    ] = None,
    abbrs: Annotated[str | None, _file("More abbreviations, one a line.")] = None,
    domain_zones: Annotated[str | None, _file("More top-level domains, one a line.")] = None,
    keep_stress: Annotated[
        bool | None, _switch("--keep-stress", "Keep stress marks in Cyrillic words.")
    ] = None,
    spell_classes: Annotated[
        list[str] | None, _names("Classes whose tokens keep their spelling: num,url or all.")
    ] = None,
    unk_classes: Annotated[
        list[str] | None, _names("Classes whose tokens become <unk>: num,url or all.")
    ] = None,
    drop_punctuation: Annotated[
        bool | None, _switch("--drop-punctuation", "Leave out punctuation and symbols.")
    ] = None,
    break_at_punctuation: Annotated[
        bool | None, _switch("--break-at-punctuation", "End a sentence at each mark left out.")
    ] = None,
    good_words: Annotated[
        str | None, _file("Words that are never classed and always in the model, one a line.")
    ] = None,
    bad_words: Annotated[str | None, _file("Words that become <unk>, one a line.")] = None,
    only_good: Annotated[
        bool | None, _switch("--only-good", "Words outside --good-words become <unk>.")
    ] = None,
    unknown_word: Annotated[
        str | None, Option(metavar="WORD", help="Count this word in place of <unk>.")
    ] = None,
    mixed_scripts: Annotated[
        str | None,
        Option(
            metavar="repair|keep|unknown",
            help="What becomes of a word that mixes scripts.",
            show_default="repair",
        ),
    ] = None,
    look_alikes: Annotated[
        str | None, _file("Your own table for that repair: a wrong and a right letter a line.")
    ] = None,
    word_script: Annotated[
        str | None, _file("Python file whose run(word, context) returns the word to count.")
    ] = None,
    class_script: Annotated[
        str | None, _file("Python file whose run(token, word) says if a word is of a user class.")
    ] = None,
    user_classes: Annotated[
        list[str] | None, _names("The classes that --class-script knows, such as usa,city.")
    ] = None,
) -> None:
    """The options of `TextSettings`."""
