"""The report: what a run found, as one page."""
