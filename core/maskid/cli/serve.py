"""``maskid serve``."""

import os
import sys

import click

from maskid import config
from maskid.cli.terminal import ProgressBars, warn
from maskid.gallery import Gallery
from maskid.heap import share_one_heap
from maskid.store import accounts

_FILE = click.Path(exists=True, dir_okay=False)


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8501, type=click.IntRange(1, 65535))
@click.option("--demo", is_flag=True, help="No sign-in; each visitor gets a small private gallery in memory.")
@click.option("--cert", type=_FILE, envvar="MASKID_CERT", help="A certificate, to serve HTTPS.")
@click.option("--key", type=_FILE, envvar="MASKID_KEY", help="The certificate's private key.")
def serve(host: str, port: int, demo: bool, cert: str | None, key: str | None) -> None:
    """Open the dashboard."""
    if bool(cert) != bool(key):
        raise click.UsageError("HTTPS needs both --cert and --key.")
    share_one_heap()
    gallery = Gallery(progress=ProgressBars())
    # Streamlit reads the rest of its options from .streamlit/config.toml beside app.py.
    options: dict[str, object] = {"server.address": host, "server.port": port}
    if cert:
        options |= {"server.sslCertFile": cert, "server.sslKeyFile": key}
    if demo:
        os.environ.update(MASKID_DEMO="1", MASKID_MODELS=gallery.pack.source)
        options["server.maxUploadSize"] = 25
    elif host not in ("127.0.0.1", "localhost", "::1") and not accounts.everyone(gallery.db):
        warn("Other machines are refused until there is an account. See `maskid account add --help`.")
    if not sys.stdin.isatty():
        options["server.headless"] = "true"
    from streamlit.web.cli import main as streamlit

    flags = [f"--{name}={value}" for name, value in options.items()]
    streamlit(["run", str(config.DASHBOARD / "app.py"), *flags], prog_name="streamlit")
