"""Score normalization and calibration. A score is -log10 of the fraction of impostors who score at least as high."""
