"""A file per format, its reader beside its writer."""
