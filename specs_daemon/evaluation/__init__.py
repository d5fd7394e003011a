"""`specs evaluate`: a `corpus` is split by `protocols`, the `runner` tests each method, and `results` are reported."""
