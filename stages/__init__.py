"""One thin module a DVC stage, the command line, presets and the sample corpus."""
