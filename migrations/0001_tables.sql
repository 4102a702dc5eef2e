CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE words (
    number INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    word TEXT NOT NULL UNIQUE,
    title TEXT,
    upper TEXT
);

CREATE TABLE orders (
    n INTEGER PRIMARY KEY,
    ngrams INTEGER NOT NULL,
    nodes INTEGER NOT NULL,
    swept INTEGER NOT NULL
);

CREATE TABLE counts_of_counts (
    n INTEGER NOT NULL,
    count INTEGER NOT NULL,
    raw INTEGER NOT NULL,
    adjusted INTEGER NOT NULL,
    PRIMARY KEY (n, count)
) WITHOUT ROWID;

CREATE TABLE mixed_casings (casing INTEGER PRIMARY KEY, shapes TEXT NOT NULL);

CREATE TABLE ledger (
    entry INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    digest TEXT NOT NULL,
    head TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    field TEXT,
    weight INTEGER NOT NULL,
    documents INTEGER NOT NULL,
    sentences INTEGER NOT NULL,
    words INTEGER NOT NULL,
    cut_off INTEGER NOT NULL,
    added TEXT NOT NULL
);

CREATE INDEX ledger_name ON ledger (name);
CREATE INDEX ledger_digest ON ledger (digest);
CREATE INDEX ledger_head ON ledger (head);
