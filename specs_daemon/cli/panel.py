"""`specs panel`: serve the local web page, or show the link to it."""

from __future__ import annotations

import argparse
import importlib.util
import os
import sys

from specs_daemon import config
from specs_daemon.cli import tell
from specs_daemon.errors import SpecsError


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--link", action="store_true", help="only show the link, with a QR code if tablets are allowed")
    instead("--new-link", action="store_true", help="make a new link, and shut out every device that has the old one")


def main(options: argparse.Namespace) -> None:
    if not all(map(importlib.util.find_spec, ["aiohttp", "segno"])):
        raise SpecsError("The panel is not installed. In the checkout, run: pip install '.[panel]'")
    from specs_daemon.panel import access

    settings = config.load(options.config)
    if options.link or options.new_link:
        access.key(settings, renew=options.new_link)
        _show_links(settings)
        return

    import asyncio

    from specs_daemon.panel.server import serve

    def ready() -> None:
        if "NOTIFY_SOCKET" in os.environ:  # other people can read a service's log
            tell("The panel is running. Get its link with: specs panel --link")
        else:
            _show_links(settings)

    asyncio.run(serve(settings, ready))


def _show_links(settings: config.Config) -> None:
    import segno

    from specs_daemon.panel import access

    tell("Open this link on this box. Whoever has it can use the panel, so keep it private.")
    print(access.local_link(settings), flush=True)
    if not access.Settings.of(settings).tablet:
        tell(f'To use a tablet too, add the line "panel: {{tablet: yes}}" to {settings.file}.')
    elif not (links := access.tablet_links(settings)):
        tell("This box is on no network, so a tablet cannot reach it. Connect it, then run: specs panel --link")
    else:
        for link in links:
            tell("\nOn a tablet on the same network, open this link or scan the code:")
            print(link, flush=True)
            segno.make_qr(link).terminal(sys.stderr, compact=True)
