"""`python -m semicrf`."""

from semicrf.cli import main

main()
