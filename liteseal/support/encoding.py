"""Decodes the text files of users, which are UTF-8."""

import re

from liteseal.support.errors import InputError

# A byte order mark, or ASCII characters that alternate with NULs.
_UTF16_START = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[\t-~]\0){3}")


def decode_text(content: bytes, name: object, errors: str = "strict") -> str:
    """Return `content` without a BOM, and with LF line ends. `errors` is that of `bytes.decode`.

    Raises `InputError`, whose message starts with `name`, if `content` is not UTF-8.
    """
    reject_utf16(content, name)
    try:
        return re.sub(r"\r\r?\n|\r", "\n", content.decode("utf-8-sig", errors))
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line_number}: not UTF-8 text; save the file as UTF-8") from None


def reject_utf16(content: bytes, name: object) -> None:
    """Raise `InputError` if `content` is UTF-16, which Windows PowerShell writes by default."""
    if _UTF16_START.match(content):
        raise InputError(f"{name} is UTF-16 text: save the file as UTF-8")
