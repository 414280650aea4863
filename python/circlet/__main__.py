"""`python -m circlet` is the program."""

from _circlet import main

main()
