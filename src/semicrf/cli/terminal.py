"""What the commands share in talking to a person."""

import re
import sys
from typing import Any

_CONTROL = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """The text with its control characters spelt out as in JSON, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def announce_compiling() -> None:
    """Say so, once, if a kernel has to be compiled and is not in Numba's cache."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                print("Compiling for this machine. Later runs start at once.", file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
