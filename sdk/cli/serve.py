"""`serve`."""

import argparse
import ipaddress
from contextlib import suppress

from sdk.cli.options import make_reader
from sdk.errors import SdkError
from sdk.vision.classifier import SHIPPED_CLASSIFIERS, Classifier, open_classifier


def serve(options: argparse.Namespace) -> None:
    if not options.token and not _is_loopback(options.host):
        raise SdkError(f"other machines could reach {options.host!r}; set EDGESIGHT_TOKEN, or pass --token")
    import uvicorn

    from sdk.service.app import create_app

    where = {"device": options.device, "threads": options.threads or 1}
    classifiers = {name: open_classifier(name, **where) for name in SHIPPED_CLASSIFIERS}
    for path in options.model:
        if path.stem in (*classifiers, "plates"):
            raise SdkError(f"{path} would be served as {path.stem!r}, which is taken; rename the file")
        classifiers[path.stem] = Classifier(path, **where)
    app = create_app(make_reader(options), classifiers, token=options.token or None, host=options.host)
    uvicorn.run(app, host=options.host, port=options.port, access_log=False)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
