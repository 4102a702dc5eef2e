"""The back-off model, and what can be done with one."""
