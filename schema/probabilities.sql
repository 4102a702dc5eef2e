-- The tables and views of a store of fixed probabilities, laid out as in counts.sql.

-- section: rows
-- Logs are base 10, in ten-millionths. -990000000 is the log of zero.
CREATE TABLE probabilities_{n} (
    key INTEGER PRIMARY KEY,
    logprob INTEGER NOT NULL
    {context_columns}
);

-- section: context_columns
    , node INTEGER NOT NULL
    , backoff INTEGER NOT NULL

-- section: order
CREATE VIEW {view} AS
SELECT {word_columns}, c{n}.logprob / 1e7 AS logprob, {backoff} / 1e7 AS backoff FROM {chain};

-- section: store
CREATE VIEW vocabulary AS
SELECT id, word, coalesce(title, word) AS spelling, logprob / 1e7 AS logprob
FROM words JOIN probabilities_1 ON key = number;
