import sys

from dpk._cli import main

if __name__ == "__main__":
    sys.exit(main())
