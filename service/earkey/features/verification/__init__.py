"""`/verify`, `/samples/check`, and past decisions."""
