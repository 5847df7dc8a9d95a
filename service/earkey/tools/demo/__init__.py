"""`earkey demo`: a real server on a temporary database, with synthetic users or a real phone."""
