"""A model in forms that other systems can run: its `Formula` as JSON, SQL or ONNX."""
