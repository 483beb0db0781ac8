"""`python -m deeplinear`."""

from deeplinear.cli.app import main

if __name__ == "__main__":
    main()
