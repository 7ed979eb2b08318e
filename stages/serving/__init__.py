"""A detector behind HTTP. A request goes through gate, app, batcher and jobs, in that order."""
