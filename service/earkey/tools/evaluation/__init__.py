"""Error rates on a dataset, measured with the acquisition and matching code that the service runs."""
