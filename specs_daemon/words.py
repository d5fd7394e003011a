"""When two spellings are the same word."""

import unicodedata


def tidy(text: str) -> str:
    """`text` as it is shown: composed, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def key(text: str) -> str:
    """`text` as it is compared: case, spacing and Unicode form do not matter."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).split())
