"""The SQLite store. No other package holds SQL."""
