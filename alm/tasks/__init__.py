"""Work done with a model, written against the model interface alone."""
