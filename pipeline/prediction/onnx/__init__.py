"""Writing a detector as an ONNX model, with all that it needs to run without torch."""
