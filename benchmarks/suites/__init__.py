"""A module for each area, with a function `run(bench)`."""
