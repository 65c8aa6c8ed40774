"""ONNX models as operator graphs."""
