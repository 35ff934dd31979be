"""The command's entry point."""

import atexit
import gc


def main() -> None:
    # Imports leave no garbage, and nor does anything at exit that is worth the search.
    gc.disable()
    from .frontends.cli import main as command

    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    command(prog_name="physverify")


if __name__ == "__main__":
    main()
