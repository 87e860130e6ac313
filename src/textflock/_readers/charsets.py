"""What the label of an encoding means."""

import codecs

# Where the standard's decoder knows more characters than the codec that webencodings names.
_WIDER = {"gbk": "gb18030", "euc-jp": "euc_jis_2004"}
AS_ON_THE_WEB = "textflock-web"  # for `errors=`


def _as_control(error: UnicodeError) -> tuple[str, int]:
    """In the standard, the bytes that a Windows code page leaves out are control characters."""
    if (
        isinstance(error, UnicodeDecodeError)
        and error.encoding == "charmap"
        and (byte := error.object[error.start]) < 0xA0
    ):
        return chr(byte), error.start + 1
    raise error


codecs.register_error(AS_ON_THE_WEB, _as_control)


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
    return _WIDER.get(found.name, str(found.codec_info.name))
