-- The tables and views of a store of counts, in sections that are filled in for each order n.
-- In the views, {chain} joins c1 … cn, the rows of an n-gram's prefixes, and w1 … wn, its words.

-- section: rows
-- One row for each n-gram. counts_0 has the empty context, whose count is that of documents.
CREATE TABLE counts_{n} (
    -- (the context's node << 26) + the last word's number: a context's followers are one range.
    key INTEGER PRIMARY KEY,
    count INTEGER NOT NULL,
    documents INTEGER NOT NULL,
    -- Two bits a word, the first word lowest: 0 lower, 1 Title, 2 UPPER, 3 Title that opens a
    -- sentence. -1: several, listed in casings_{n}. Below -1: see mixed_casings.
    casing INTEGER NOT NULL
    {context_columns}
);

-- section: context_columns
    , node INTEGER NOT NULL       -- this n-gram's number as a context
    , preceders INTEGER NOT NULL  -- distinct words seen just before it
    -- Its followers' adjusted counts: their sum, and how many are 1, 2, and more.
    , total INTEGER NOT NULL
    , ones INTEGER NOT NULL
    , twos INTEGER NOT NULL
    , more INTEGER NOT NULL

-- section: order
-- The rank table of n-grams seen in several casings. Lower case has the rest of their count.
CREATE TABLE casings_{n} (
    key INTEGER NOT NULL,
    casing INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (key, casing)
) WITHOUT ROWID;

CREATE VIEW {view} AS
SELECT {word_columns}, c{n}.count, c{n}.documents FROM {chain};

-- `count` leaves out the capitals that open a sentence, unless there is no other evidence.
CREATE VIEW ranked_casings_{n} AS
SELECT w1, ngram, spelling,
    CASE max(inside) OVER same WHEN 0 THEN opening ELSE inside END AS count, opening,
    row_number() OVER (
        same ORDER BY inside DESC, CASE inside WHEN 0 THEN opening END DESC,
        spelling = ngram DESC, spelling
    ) AS rank
FROM (
    SELECT w1, ngram, spelling, sum(seen * NOT opens) AS inside, sum(seen * opens) AS opening
    FROM (
        SELECT w1.word AS w1, {ngram} AS ngram, {spelling} AS spelling, {opens} AS opens,
            CASE WHEN c{n}.casing != -1 THEN c{n}.count WHEN r.listed THEN s.count
                ELSE c{n}.count - (SELECT sum(count) FROM casings_{n} WHERE key = c{n}.key)
            END AS seen
        FROM {chain}
        JOIN (SELECT 0 AS listed UNION ALL SELECT 1) AS r ON NOT r.listed OR c{n}.casing = -1
        LEFT JOIN casings_{n} AS s ON r.listed AND s.key = c{n}.key
        LEFT JOIN mixed_casings AS m ON m.casing = {casing}
    )
    WHERE seen > 0
    GROUP BY w1, ngram, spelling
)
WINDOW same AS (PARTITION BY w1, ngram);

-- section: store
-- tf, idf and wltf are those of words proper: markers and built-in classes have ids up to 23.
CREATE VIEW vocabulary AS
SELECT id, word, count, documents, count / running AS tf,
    CASE WHEN id > 23 THEN ln(1.0 * (SELECT count FROM counts_0) / documents) END AS idf,
    1 + ln(count / running * documents) AS wltf
FROM (
    SELECT id, word, coalesce(count, 0) AS count, coalesce(documents, 0) AS documents,
        CASE WHEN id > 23 THEN (
            SELECT total(count) FROM words JOIN counts_1 ON key = number WHERE id > 23
        ) END AS running
    FROM words LEFT JOIN counts_1 ON key = number
);

CREATE VIEW casings AS
SELECT w1 AS word, spelling, count, rank, opening FROM ranked_casings_1;

CREATE VIEW ngram_casings AS {ranked_casings};

CREATE VIEW sources AS
SELECT name, kind, documents, sentences, words, bytes, weight, cut_off, field, digest, added
FROM ledger;
