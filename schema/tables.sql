-- The tables that every store has. Those of each order are in counts.sql and probabilities.sql.

-- `order`, `kind` (counts or probabilities), the text settings, and `smoothing` once one is
-- chosen. Values are JSON.
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE words (
    number INTEGER PRIMARY KEY,  -- compact, and this store's own: n-gram keys hold it
    id INTEGER NOT NULL,         -- the word's hash, the same in every store, and never shared
    word TEXT NOT NULL UNIQUE,
    -- The word with one capital and in capitals, once seen so: SQL's upper() knows only ASCII.
    -- With fixed probabilities, `title` is the word's one spelling, where that differs.
    title TEXT,
    upper TEXT
);

CREATE TABLE orders (
    n INTEGER PRIMARY KEY,
    ngrams INTEGER NOT NULL,  -- as an ARPA header counts them
    nodes INTEGER NOT NULL,   -- node numbers handed out so far
    swept INTEGER NOT NULL    -- the key from which the next change moves recent rows into place
);

-- How many n-grams of order n have each small count, raw and as Kneser-Ney adjusts it.
CREATE TABLE counts_of_counts (
    n INTEGER NOT NULL,
    count INTEGER NOT NULL,
    raw INTEGER NOT NULL,
    adjusted INTEGER NOT NULL,
    PRIMARY KEY (n, count)
) WITHOUT ROWID;

-- What a casing below -1 stands for: a JSON list with each word's shape, or its spelling.
CREATE TABLE mixed_casings (casing INTEGER PRIMARY KEY, shapes TEXT NOT NULL);

-- Everything that was counted, so that nothing is counted twice and a text can be forgotten.
-- For a count file, `digest` and `head` are hashes of its counts, not of its bytes.
CREATE TABLE ledger (
    entry INTEGER PRIMARY KEY,
    name TEXT NOT NULL,        -- the absolute path
    kind TEXT NOT NULL,        -- text, or the format of a count file
    digest TEXT NOT NULL,      -- SHA-256 of the content: decompressed, UTF-8, LF, no BOM
    head TEXT NOT NULL,        -- SHA-256 of its first bytes, which finds a file renamed and grown
    bytes INTEGER NOT NULL,    -- of that content
    field TEXT,                -- the key that was read, for JSON Lines
    weight INTEGER NOT NULL,   -- how many times it counts
    documents INTEGER NOT NULL,
    sentences INTEGER NOT NULL,
    words INTEGER NOT NULL,
    cut_off INTEGER NOT NULL,  -- 1 if rare n-grams were dropped before the counts got here
    added TEXT NOT NULL        -- UTC
);

CREATE INDEX ledger_name ON ledger (name);
CREATE INDEX ledger_digest ON ledger (digest);
CREATE INDEX ledger_head ON ledger (head);
