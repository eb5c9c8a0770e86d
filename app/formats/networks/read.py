"""Read a Bayesian network in any format."""

import re

from app.core.bayesnet.network import Network
from app.core.errors import InputError
from app.formats.networks.bif import read_bif
from app.formats.networks.hugin import read_net
from app.formats.networks.types import MAX_NETWORK_BYTES
from app.formats.networks.xdsl import read_xdsl
from app.formats.source import Source, check_bytes

_READERS = {".bif": read_bif, ".xdsl": read_xdsl, ".net": read_net}
_SIGNS = {".xdsl": r"<smile\b", ".bif": r"\btype\s+discrete\b", ".net": r"\bstates\s*="}


def import_network(source: Source) -> tuple[Network, list[str]]:
    """The network, and notes for the user on what was set aside or decided on the way in."""
    return read_network(source), source.encoding_notes()


def read_network(source: Source) -> Network:
    """The extension tells the format, or the content if the extension is none of the three."""
    check_bytes(source.name, len(source.data), MAX_NETWORK_BYTES)
    if source.extension in _READERS:
        return _READERS[source.extension](source)
    text = source.text()
    for extension, sign in _SIGNS.items():
        if re.search(sign, text):
            return _READERS[extension](source)
    raise InputError(
        f"{source.name}: this is not a network in BIF (.bif), GeNIe (.xdsl) or Hugin (.net) form."
    )
