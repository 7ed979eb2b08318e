"""A detector as an ONNX model: writing it, keeping it in the cache, and running it."""
