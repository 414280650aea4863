"""The folder of circlet's binaries. It is a package of its own so that the program starts without NumPy."""

import os
import sys

FOLDER = os.path.dirname(__file__)


def main() -> None:
    """Become the program."""
    os.execv(os.path.join(FOLDER, "circlet"), sys.argv)
