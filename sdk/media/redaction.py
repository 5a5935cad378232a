"""Keeping cameras' passwords out of messages."""

import re


def redact(text: str) -> str:
    """Cut each address down to its host: cameras take passwords before it, in the path and in the query."""

    def host_only(address: re.Match[str]) -> str:
        authority, *rest = re.split(r"[/?#]", address[2], maxsplit=1)
        # An @ after a slash may end a password or lie inside one, so nothing there is safe to show.
        return f"{address[1]}{'...' if '@' in ''.join(rest) else authority.rpartition('@')[2]}"

    return re.sub(r"(\w+://)(.*@\S*|\S*)", host_only, text)
