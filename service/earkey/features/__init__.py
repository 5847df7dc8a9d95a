"""One package for each feature: routes, schemas, service and repository."""
