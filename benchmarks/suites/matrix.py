"""Every command and its Python call, by the size of the text and by its kind."""

from dataclasses import dataclass, replace

from benchmarks.rows import digits
from benchmarks.texts import Text

CLEAN = "rm -f out.*"
PRELUDE = "import alm\nfrom pathlib import Path\n"
BLINGFIRE = """from blingfire import text_to_sentences, text_to_words
for line in open('{t.raw}', encoding='utf-8'):
    list(map(text_to_words, text_to_sentences(line).split('\\n')))"""
SQL = "select * from trigrams where w1 = 'the' or w1 = 'и' order by count desc limit 5"

BASELINES = {
    "lmplz": lambda t: t.bench.lmplz(t.tokens, 3),
    "build_binary": lambda t: f"build_binary {t.arpa} out.probing",
    "query": lambda t: f"query -v summary {t.full.probing} < {t.tokens}",
    "query -v word": lambda t: f"query -v word {t.full.probing} < {t.tokens}",
    "blingfire": lambda t: t.bench.python(BLINGFIRE.format(t=t)),
    "imports": lambda t: t.bench.python("import numpy, typer, sqlite_utils"),
}


@dataclass(frozen=True)
class Command:
    """In the templates, `t` is a `Text`."""

    line: str
    call: str
    baseline: str
    before: str = "true"
    megabytes: float | None = None
    """The most text that it gets."""

    @property
    def name(self):
        return self.line.split()[0]

    def tells_apart(self, case):
        """Whether the form of the text reaches the command at all."""
        if case.scattered:
            return "{t.path}" in self.line
        return not case.pretokenized or "{t.path}" in self.line or "{t.nbest}" in self.line


def query(name, call, options="", baseline="query", megabytes=None):
    """A command that reads the text with the container of the full corpus."""
    line = f"{name} {{t.full.container}} {options} {{t.path}}"
    call = "m, text = alm.open('{t.full.container}'), Path('{t.path}')\n" + call
    return Command(line, call, baseline, megabytes=megabytes)


def reshape(name, options="", arguments=""):
    line = f"{name} {{t.arpa}} out.arpa {options}"
    return Command(line, f"alm.open('{{t.arpa}}').{name}('out.arpa', {arguments})", "build_binary")


COMMANDS = [
    Command(
        "train out.db {t.path} {t.mode} --arpa out.arpa",
        "alm.train('out.db', '{t.path}', arpa='out.arpa')",
        "lmplz",
    ),
    Command(
        "merge out.db {t.store} {t.other.store}",
        "alm.merge('out.db', ['{t.store}', '{t.other.store}'])",
        "lmplz",
    ),
    Command(
        "forget out.db {t.path}", "alm.forget('out.db', '{t.path}')", "lmplz", "cp {t.both} out.db"
    ),
    Command(
        "smooth out.db --smoothing wittenbell",
        "alm.open('out.db').smooth('wittenbell')",
        "imports",
        "cp {t.store} out.db",
    ),
    Command("export {t.store} out.arpa", "alm.open('{t.store}').export('out.arpa')", "lmplz"),
    reshape("prune", "--threshold 1e-7", "threshold=1e-7"),
    reshape("sweep"),
    Command("repair {t.arpa} out.arpa", "alm.repair('{t.arpa}', 'out.arpa')", "build_binary"),
    reshape("edit", "--remove {t.removals}", "remove=Path('{t.removals}')"),
    Command(
        "mix out.arpa {t.arpa} {t.other.arpa}",
        "alm.mix('out.arpa', ['{t.arpa}', '{t.other.arpa}'])",
        "build_binary",
    ),
    query("ppl", "m.ppl(text)"),
    query("check", "for _ in m.check_each(text): pass", baseline="query -v word"),
    query("counts", "for _ in m.counts_each(text): pass", baseline="query -v word"),
    query("find", "for _ in m.find_each(text): pass", baseline="query -v word"),
    query("predict", "for _ in m.predict_each(text): pass", megabytes=1),
    Command(
        "generate {t.container} --sentences {t.sentences} --seed 1",
        "list(alm.open('{t.container}').samples({t.sentences}, seed=1))",
        "query",
        megabytes=1,
    ),
    Command(
        "weights {t.full.container} {t.path} --cache 500",
        "alm.open('{t.full.container}', cache=500).weights(Path('{t.path}'))",
        "query",
        megabytes=5,
    ),
    Command(
        "classes {t.store} out.classes --class-count {t.class_count}",
        "alm.open('{t.store}').classes('out.classes', class_count={t.class_count})",
        "lmplz",
        megabytes=5,
    ),
    Command(
        "classlm out.alm {t.path} {t.mode} --word-classes {t.classes}",
        "alm.classlm('out.alm', '{t.path}', word_classes='{t.classes}')",
        "lmplz",
    ),
    Command(
        "expand {t.class_model} out.arpa --word-classes {t.classes}",
        "alm.open('{t.class_model}', word_classes='{t.classes}').expand('out.arpa')",
        "lmplz",
        megabytes=5,
    ),
    query("skips", "m.skips('out.skips', text)", "out.skips", megabytes=5),
    query("fixcase", "m.fixcase(text)", megabytes=5),
    query("correct", "m.correct(text)", megabytes=1),
    query(
        "disambig", "m.disambig(text, Path('{t.confusions}'))", "--map {t.confusions}", megabytes=5
    ),
    query("segment", "m.segment(text)", megabytes=1),
    Command(
        "rescore {t.full.container} {t.nbest}",
        "for _ in alm.open('{t.full.container}').rescore('{t.nbest}'): pass",
        "query",
        megabytes=5,
    ),
    Command("info {t.store}", "alm.open('{t.store}').info()", "imports"),
    Command("verify {t.store}", "alm.verify('{t.store}')", "build_binary"),
    Command(f'sql {{t.store}} "{SQL}"', f"alm.open('{{t.store}}').sql({SQL!r})", "imports"),
    Command(
        "tokenize {t.path} {t.mode}", "for _ in alm.tokenize_files('{t.path}'): pass", "blingfire"
    ),
    Command(
        "detokenize {t.tokens}", "for _ in alm.detokenize_files('{t.tokens}'): pass", "blingfire"
    ),
]


@dataclass(frozen=True)
class Case:
    corpus: str
    megabytes: float | None = None
    pretokenized: bool = False
    scattered: bool = False
    python: bool = False


MIDDLE = Case("en", 5)
TABLES = {
    "By size": {
        "Sentence": Case("sentence"),
        "Sentence, Python": Case("sentence", python=True),
        "1 MB": Case("en", 1),
        "1 MB, Python": Case("en", 1, python=True),
        "Full English": Case("en"),
        "Full English, Python": Case("en", python=True),
        "Full Russian": Case("ru"),
    },
    "By kind": {
        "English": MIDDLE,
        "Pretokenized": replace(MIDDLE, pretokenized=True),
        "Russian": replace(MIDDLE, corpus="ru"),
        "Russian, pretokenized": replace(MIDDLE, corpus="ru", pretokenized=True),
        "10,000 files": replace(MIDDLE, scattered=True),
        "dict-gcide": replace(MIDDLE, corpus="gcide"),
        "linux-doc": replace(MIDDLE, corpus="linux"),
    },
}


def run(bench):
    for cases in TABLES.values():
        for column, case in cases.items():
            for command in COMMANDS:
                if bench.wants(work := label(command, column)):
                    _measure(bench, work, command, case)


def label(command, column):
    return f"{command.name}: [{column}]"


def _measure(bench, work, command, case):
    whole = case.megabytes is None and case.corpus != "sentence"
    if not command.tells_apart(case) or (whole and command.megabytes):
        return
    megabytes = case.megabytes and min(case.megabytes, command.megabytes or case.megabytes)
    t = Text(bench, case.corpus, megabytes, case.pretokenized, case.scattered)
    before = f"{CLEAN}; {command.before.format(t=t)}"
    theirs = BASELINES[command.baseline](t)
    bench.compare(work, invocation(command, t, case.python), command.baseline, theirs, "", before)


def invocation(command, text, python):
    if python:
        return text.bench.python(PRELUDE + command.call.format(t=text))
    return f"alm {command.line.format(t=text)}"


def tables(rows):
    """A row for each command, whose cells hold seconds, the ratio and peak megabytes."""
    by_work, lines = {row.work: row for row in rows}, []
    for title, cases in TABLES.items():
        lines += ["", f"### {title}", "", _line("Command", "Beside", *cases)]
        lines.append(_line("---", "---", *["---:"] * len(cases)))
        for command in COMMANDS:
            name = f"`{command.name}`"
            if command.megabytes:
                name += f", up to {command.megabytes} MB"
            cells = (_cell(by_work.get(label(command, column))) for column in cases)
            lines.append(_line(name, command.baseline, *cells))
    return "\n".join(lines[1:])


def _cell(row):
    if row is None:
        return ""
    return f"{digits(row.ours.seconds, 2)} **{digits(row.ratio, 2)}x** {row.ours.megabytes:.0f}"


def _line(*cells):
    return f"| {' | '.join(cells)} |"
