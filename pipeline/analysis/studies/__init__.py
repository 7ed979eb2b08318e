"""Studies: variants of the pipeline, compared on the same rows and folds."""
