"""Every option of an old-style command line, and the keyword of the API that it becomes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

# The kinds of option, as the help shows their values.
SWITCH, TEXT, INTEGER, NUMBER, INPUT, OUTPUT = "", "TEXT", "N", "X", "PATH", "FILE"
MOST_MODELS = 99


class Option(NamedTuple):
    kind: str | Sequence[str]
    """One of the above, or the values to choose from."""
    help: str
    keyword: str = ""
    """Empty for an option that a method looks at itself."""
    becomes: Any = True
    """What a switch gives the keyword."""


SMOOTHINGS = (
    *("wittenbell", "goodturing", "kneserney", "mkneserney"),
    *("cdiscount", "ndiscount", "addsmooth"),
)
EDITS = {"emplace": "add", "change": "change", "remove": "remove", "replace": "replace"}
_METHODS = (
    *("train", "merge", "aprune", "vprune", "mix", "repair", "sweep", "modify"),
    *("ppl", "checktext", "fixcase", "counts", "find", "sentences", "tokens", "info"),
)

# The options, under the names by which `Request.keywords` gathers them.
GROUPS: dict[str, dict[str, Option]] = {
    "general": {
        "method": Option(_METHODS, "What to do."),
        "debug": Option(INTEGER, "1 shows progress; 2 also traces ppl."),
        "log": Option(OUTPUT, "Append notices and errors to this file."),
        "quiet": Option(SWITCH, "Show no notices and no progress."),
        "r-json": Option(INPUT, "Take options from this JSON object."),
        "w-json": Option(OUTPUT, "Write the options in force, without the password."),
    },
    "limits": {
        "threads": Option(INTEGER, "How many threads to use. 0 is every core.", "threads"),
        "memory": Option(TEXT, "The memory budget.", "memory"),
        "temp": Option(INPUT, "Where to spill beyond the budget.", "temp"),
    },
    "inputs": {
        "corpus": Option(INPUT, "Count this text file or folder."),
        "r-map": Option(INPUT, "Read counts from this .map file or folder."),
        "r-vocab": Option(INPUT, "The .vocab file or folder that goes with -r-map."),
        "r-ngram": Option(INPUT, "Read counts from this .ngrams file or folder."),
        "r-arpa": Option(INPUT, "Read this ARPA file."),
        "r-bin": Option(INPUT, "Read this container."),
        "r-abbr": Option(INPUT, "Carry the ids of this .abbr file or folder into -w-abbr."),
        "store": Option(INPUT, "Add to this store and read it, in place of a temporary one."),
        "bin-password": Option(TEXT, "The password of -r-bin and -w-bin."),
        "password-file": Option(INPUT, "Its first line is the password of containers."),
    },
    "reading": {
        "ext": Option(TEXT, "Extensions to take from folders; * takes all.", "ext"),
        "encoding": Option(TEXT, "The encoding of text files.", "encoding"),
    },
    "text": {
        "alphabet": Option(TEXT, "Words with other letters are <unk>. May be a file.", "alphabet"),
        "abbrs": Option(INPUT, "More abbreviations, one a line.", "abbrs"),
        "domain-zones": Option(INPUT, "More top-level domains, one a line.", "domain_zones"),
        "allow-stress": Option(SWITCH, "Keep stress marks in Cyrillic words.", "keep_stress"),
        "tokens-disable": Option(TEXT, "Classes that keep their spelling: a|b.", "spell_classes"),
        "tokens-all-disable": Option(SWITCH, "Every class does so.", "spell_classes", "all"),
        "tokens-unknown": Option(TEXT, "Classes that become <unk>: a|b.", "unk_classes"),
        "tokens-all-unknown": Option(SWITCH, "Every class does so.", "unk_classes", "all"),
        "only-token-words": Option(
            SWITCH,
            "Leave punctuation out, and end a sentence there.",
            "drop_punctuation break_at_punctuation",
        ),
        "goodwords": Option(INPUT, "Words that are never classed, one a line.", "good_words"),
        "r-words": Option(INPUT, "A file or folder of more such words."),
        "badwords": Option(INPUT, "Words that become <unk>, one a line.", "bad_words"),
        "only-good": Option(SWITCH, "Words outside -goodwords become <unk>.", "only_good"),
        "unknown-word": Option(TEXT, "Count this word in place of <unk>.", "unknown_word"),
        "mixed-dicts": Option(
            SWITCH, "A word that mixes scripts is <unk>.", "mixed_scripts", "unknown"
        ),
        "mix-restwords": Option(INPUT, "Repair such words by this table.", "look_alikes"),
        "word-script": Option(
            INPUT, "Python file whose run(word, context) returns the word to count.", "word_script"
        ),
        "utokens": Option(TEXT, "The classes that -utoken-script knows: a|b.", "user_classes"),
        "utoken-script": Option(
            INPUT, 'Python file whose run(token, word) says "ok" of a member.', "class_script"
        ),
    },
    "estimation": {
        "size": Option(INTEGER, "The longest n-grams. 1 for a corpus, unless given.", "order"),
        "smoothing": Option(SMOOTHINGS, "The smoothing method."),
        "interpolate": Option(SWITCH, "Interpolate Witten-Bell and Kneser-Ney."),
        "discount": Option(NUMBER, "What cdiscount takes off a count. 0.3 unless given."),
        "delta": Option(NUMBER, "What addsmooth adds to a count. 1 unless given."),
        "all-grams": Option(SWITCH, "Keep the trigrams and longer n-grams seen only once."),
        "allow-unk": Option(SWITCH, "Have <unk>, as a unigram."),
        "reset-unk": Option(SWITCH, "Give <unk> the probability zero."),
    },
    "outputs": {
        "w-arpa": Option(OUTPUT, "Write an ARPA file.", "arpa"),
        "w-bin": Option(OUTPUT, "Write a container.", "alm"),
        "w-map": Option(OUTPUT, "Write a .map file of counts.", "map"),
        "w-vocab": Option(OUTPUT, "Write the .vocab file that goes with it.", "vocab"),
        "w-ngram": Option(OUTPUT, "Write an .ngrams file of counts.", "ngrams"),
        "w-words": Option(OUTPUT, "Write the words, highest wltf first.", "words"),
        "w-abbr": Option(OUTPUT, "Write the ids of the corpus's suffixes, as in 2-м."),
        "lower-case": Option(SWITCH, "Write words in lower case."),
        "train-intermed": Option(SWITCH, "Also write raw.map and raw.vocab."),
        "train-intermed-dest": Option(TEXT, "The folder for those. A dated one unless given."),
    },
    "container": {
        "w-bin-arpa": Option(SWITCH, "Keep the ARPA file's probabilities, and no counts."),
        "bin-aes": Option(INTEGER, "The bits of the key: 128, the default, 192 or 256."),
        "bin-name": Option(TEXT, "The model's name.", "name"),
        "bin-author": Option(TEXT, "Who made the model.", "author"),
        "bin-contacts": Option(TEXT, "How to reach its author.", "contacts"),
        "bin-copyright": Option(TEXT, "Its copyright notice.", "copyright"),
        "bin-lictype": Option(TEXT, "The type of its licence, such as MIT.", "license"),
        "bin-lictext": Option(TEXT, "The text of its licence.", "license_text"),
    },
    "aprune": {
        "aprune-threshold": Option(NUMBER, "The least change in perplexity to keep.", "threshold"),
        "aprune-max-gram": Option(INTEGER, "The lowest order to prune.", "from_order"),
    },
    "vprune": {
        "vprune-oc": Option(INTEGER, "Drop the words at or below this count.", "count"),
        "vprune-dc": Option(INTEGER, "Or this number of documents.", "documents"),
        "vprune-wltf": Option(NUMBER, "Or this rating. Of several, all must hold.", "wltf"),
    },
    "modify": {
        "modify": Option(tuple(EDITS), "The kind of edit."),
        "modify-file": Option(INPUT, "The list of edits."),
    },
    "mix": {
        "mix": Option(("static", "bayes", "loglinear"), "How to mix."),
        "mix-arpaN": Option(INPUT, "The models to mix with -r-arpa; N is 1, 2 and so on."),
        "mix-lambdaN": Option(NUMBER, "The weight of model N, where -r-arpa is the first."),
        "mix-bayes-length": Option(INTEGER, "The words of context that bayes weighs by.", "bayes"),
        "mix-bayes-scale": Option(NUMBER, "The power of their likelihood.", "bayes_scale"),
    },
    "queries": {
        "text": Option(TEXT, "Use this string in place of files."),
        "r-text": Option(INPUT, "Read this file or folder. Without either, standard input."),
        "w-text": Option(OUTPUT, "Append the results to this file."),
        "w-oovfile": Option(OUTPUT, "Append the unknown words of ppl, with their counts."),
        "step": Option(INTEGER, "Tokens in a window. For checktext; 2 unless given."),
        "accurate": Option(SWITCH, "Use the model's order, and test punctuation too."),
        "ngrams": Option(TEXT, "Tokens in a window. For counts: bigram or trigram."),
        "gen": Option(INTEGER, "How many sentences to write."),
    },
    "tokens": {
        "r-tokens-text": Option(INPUT, "Read this text file."),
        "r-tokens-json": Option(INPUT, "Read this JSON file of tokens."),
        "r-tokens-path": Option(INPUT, "Read this folder's files of either kind, by -ext."),
        "w-tokens-text": Option(OUTPUT, "Write text, a sentence a line."),
        "w-tokens-json": Option(OUTPUT, "Write JSON: lines, of sentences, of tokens."),
        "w-tokens-path": Option(TEXT, "Write each file into this folder, as the other kind."),
        "allow-uppers": Option(SWITCH, "Give each sentence a capital."),
    },
    "without effect": {
        "confidence": Option(SWITCH, "An ARPA file's words are always read as written."),
        "allow-apostrophe": Option(SWITCH, "An apostrophe always joins the letters beside it."),
        "kneserney-modified": Option(SWITCH, "Continuation counts are always worked out."),
        "kneserney-prepares": Option(SWITCH, "Discounts always come from those counts."),
        "mix-backward": Option(SWITCH, "A mixture is the same in either direction."),
        "train-segments": Option(SWITCH, "Threads share any corpus, and a document stays whole."),
        "train-segment-size": Option(TEXT, "Batches are sized by -memory."),
        "alm2": Option(SWITCH, "There is one layout in memory."),
        "locale": Option(TEXT, "No result depends on the locale."),
        **{
            f"w-bin-{part}": Option(SWITCH, "A container holds every setting and list, no script.")
            for part in (
                *("all", "options", "utokens", "preword"),
                *("badwords", "goodwords", "domzones", "abbreviations"),
            )
        },
    },
}

OPTIONS = {
    spelled: option
    for group in GROUPS.values()
    for name, option in group.items()
    for spelled in (
        [f"{name[:-1]}{n}" for n in range(1, MOST_MODELS + 1)] if name.endswith("N") else [name]
    )
}
ALIASES = {"r-mix-restwords": "mix-restwords"}
"""A spelling that the original's published examples use."""

RIVALS = [
    {"corpus", "r-map", "r-ngram", "r-arpa", "r-bin"},
    {"text", "r-text", "r-tokens-text", "r-tokens-json", "r-tokens-path"},
    {"bin-password", "password-file"},
    {"tokens-disable", "tokens-all-disable"},
    {"tokens-unknown", "tokens-all-unknown"},
    {"step", "accurate"},
]
"""Of each, the command line's choice replaces the file's, and that the environment's."""

OLD_NAMES = {
    **{f"--{name}": f"-{name}" for name in OPTIONS},
    **{
        f"--{option.keyword.replace('_', '-')}": f"-{name}"
        for group in ("text", "estimation", "aprune", "mix")
        for name, option in reversed(GROUPS[group].items())
        if option.keyword
    },
    "--aes": "-bin-aes",
    "--weights": "the -mix-lambda weights",
    "--sentences": "-gen",
}
"""By the flags of the new commands."""
