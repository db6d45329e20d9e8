"""`python -m footfall.game`, for when the `footfall` command is not on the path."""

from footfall.game.tools.cli import main

if __name__ == "__main__":
    main()
