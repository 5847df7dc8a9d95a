"""A tenant's policy: its versions, changes and previews."""
