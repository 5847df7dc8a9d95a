"""What the upload routes share: authorization before the body, single-use tokens, idempotent retries and errors."""
