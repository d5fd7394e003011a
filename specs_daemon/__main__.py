import sys

from specs_daemon.cli import main

if __name__ == "__main__":
    sys.exit(main())
