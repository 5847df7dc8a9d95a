"""Evaluation results as terminal tables, Markdown, CSV and HTML."""
