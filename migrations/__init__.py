"""The numbered steps that lead to today's schema. A released step never changes."""
