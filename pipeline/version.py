"""The release's number. No stage imports it, so raising it reruns nothing."""

__version__ = "0.3.0"
