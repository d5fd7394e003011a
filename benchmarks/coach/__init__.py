"""Measurements of the coach on real recordings. Each takes the corpora's folder: see docs/coach.md."""
