"""Training of the ear detector and embedder. `recipe.train_models` is the entry point."""
