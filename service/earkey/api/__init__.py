"""HTTP infrastructure that the features share. It imports no feature."""
