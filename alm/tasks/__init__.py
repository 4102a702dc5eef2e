"""Work done with a model, whatever form it is kept in."""
