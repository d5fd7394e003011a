"""Offline voice control from three recordings of each word. `docs/architecture.md` is the map."""
