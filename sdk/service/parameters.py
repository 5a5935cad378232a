"""Refusing query parameters that a route does not know: a caller must not believe that one was applied."""

from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request


def only(*names: str) -> Callable[[Request], Awaitable[None]]:
    """A FastAPI dependency that lets these parameters through, once each."""

    async def check(request: Request) -> None:
        given = [name for name, _ in request.query_params.multi_items()]
        if given and not names:
            raise HTTPException(422, "this route takes no parameters; a model's options are flags of `serve`")
        if not set(given) <= set(names) or len(set(given)) < len(given):
            raise HTTPException(422, f"this route takes only {', '.join(names)}, once each")

    return check
