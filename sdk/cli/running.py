"""What every command line here does alike: one-line errors, and exit statuses."""

import argparse
import os
import sys
from collections.abc import Callable

from sdk.errors import SdkError, explain_missing_extras, one_line


def run_command(command: Callable[[], int | None]) -> int:
    """Give the command's exit status, with a failure as one line on standard error."""
    try:
        with explain_missing_extras():
            return command() or 0
    except BrokenPipeError:  # `| head` has seen enough; Python would complain again on the way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (SdkError, OSError) as error:
        print(f"error: {one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130


def whole_number(text: str, least: int = 0) -> int:
    """An argparse type for a whole number of `least` or more."""
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"expected a whole number of {least} or more, got {text!r}")
    return int(text)


def positive(text: str) -> int:
    """An argparse type for a whole number of 1 or more."""
    return whole_number(text, 1)
