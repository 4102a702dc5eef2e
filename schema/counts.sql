-- The tables and views of a store of counts, in sections that are filled in for each order n.
-- In the views, {chain} joins c1 … cn, the rows of an n-gram's prefixes, and w1 … wn, its words;
-- {key} is the key of cn, less the mark of a recent row.

-- section: rows
-- One row for each n-gram. counts_0 has the empty context, whose count is that of documents.
CREATE TABLE counts_{n} (
    -- (the context's node << 26) + the last word's number: a context's followers are one range.
    -- From order 2, a recently changed row has 1 << 62 added, and supersedes any row without it.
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
-- Each n-gram is ranked alone, so the first rows come at once; json_each is SQLite's lateral join.
CREATE VIEW ranked_casings_{n} AS
SELECT w1.word AS w1, {ngram} AS ngram, json_extract(value, '$[0]') AS spelling,
    json_extract(value, '$[1]') AS count, json_extract(value, '$[2]') AS opening,
    json_extract(value, '$[3]') AS rank
FROM {chain}
CROSS JOIN json_each(CASE c{n}.casing WHEN 0 THEN json_array(json_array({ngram}, c{n}.count, 0, 1))
ELSE (
    SELECT json_group_array(json_array(spelling, counted, opening, rank)) FROM (
        SELECT spelling, opening,
            CASE max(inside) OVER () WHEN 0 THEN opening ELSE inside END AS counted,
            row_number() OVER (
                ORDER BY inside DESC, CASE inside WHEN 0 THEN opening END DESC,
                spelling = {ngram} DESC, spelling
            ) AS rank
        FROM (
            SELECT spelling, sum(seen * NOT opens) AS inside, sum(seen * opens) AS opening
            FROM (
                SELECT {spelling} AS spelling, {opens} AS opens, seen
                FROM (
                    SELECT casing, count AS seen FROM casings_{n} WHERE key = {key}
                    UNION ALL
                    SELECT nullif(c{n}.casing, -1), c{n}.count - (
                        SELECT coalesce(sum(count), 0) FROM casings_{n} WHERE key = {key}
                    )
                ) AS s
                LEFT JOIN mixed_casings AS m ON m.casing = s.casing
            )
            WHERE seen > 0
            GROUP BY spelling
        )
    )
) END);

-- section: store
-- tf, idf and wltf are those of words proper: markers and built-in classes have ids up to 23.
CREATE VIEW vocabulary AS
SELECT id, word, count, documents, count / running AS tf,
    CASE WHEN id > 23 THEN ln(1.0 * (SELECT count FROM counts_0) / documents) END AS idf,
    1 + ln(count / running * documents) AS wltf
FROM (
    SELECT id, word, coalesce(count, 0) AS count, coalesce(documents, 0) AS documents,
        CASE WHEN id > 23 THEN (SELECT total(count) FROM counts_1) - (
            SELECT total(count) FROM words JOIN counts_1 ON key = number WHERE id <= 23
        ) END AS running
    FROM words LEFT JOIN counts_1 ON key = number
);

CREATE VIEW casings AS
SELECT w1 AS word, spelling, count, rank, opening FROM ranked_casings_1;

CREATE VIEW ngram_casings AS {ranked_casings};

CREATE VIEW sources AS
SELECT name, kind, documents, sentences, words, bytes, weight, cut_off, field, digest, added
FROM ledger;
