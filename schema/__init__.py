"""Today's schema of a store, as SQL files."""
