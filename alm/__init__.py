"""N-gram language models from raw text, kept in one SQLite file."""
