"""Words and n-grams as sorted arrays: count, add, subtract, look up."""
