"""The process that `Profile.model` starts: it trains the profile named, and writes the model to standard output."""

import os
import sys

from specs_daemon.errors import SpecsError
from specs_daemon.profile.store import Profile

if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # so that no library's chatter gets into the model
        try:
            output.write(Profile(sys.argv[1]).rebuild(save=sys.argv[2] == "True"))
        except SpecsError as error:
            sys.exit(str(error))
