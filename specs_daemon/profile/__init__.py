"""One person's takes on disk, and the model trained from them. `store.Profile` is the way in."""
