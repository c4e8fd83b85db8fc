"""The console, TensorBoard, figures and the HTML report."""
