"""Systems side by side on the same rows: paired figures, and tables of them for a paper."""
