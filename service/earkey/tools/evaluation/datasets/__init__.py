"""Dataset layouts: which subjects a directory holds, and the samples of each."""

from earkey.tools.evaluation.datasets.discovery import find_ears, find_gestures
from earkey.tools.evaluation.datasets.sample import Sample, SamplesBySubject

__all__ = ["Sample", "SamplesBySubject", "find_ears", "find_gestures"]
