"""What the label of an encoding means."""

import codecs


def codec_for(label: str) -> str | None:
    """As in the WHATWG standard, where ISO-8859-1 is Windows-1252; or else as in Python."""
    try:
        "".encode(label)
        own = codecs.lookup(label).name
    except (LookupError, ValueError):
        own = None
    if own and own.startswith("utf"):  # the standard takes UTF-16 for little-endian
        return own
    import webencodings

    found = webencodings.lookup(label) or webencodings.lookup(own or "")
    if found is None or found.name in ("replacement", "x-user-defined"):
        return own
    return "gb18030" if found.name == "gbk" else str(found.codec_info.name)  # its decoder for GBK
