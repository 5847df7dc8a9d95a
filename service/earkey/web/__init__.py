"""The console, the capture page and the API reference."""
