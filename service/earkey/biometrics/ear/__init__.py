"""The ear modality: decoding, detection, quality assessment and feature extraction."""
