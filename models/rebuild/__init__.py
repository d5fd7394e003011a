"""The code that rebuilds each shipped model. `models/README.md` gives the commands."""
