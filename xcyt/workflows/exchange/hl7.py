"""HL7 v2's syntax: batches, character sets, segments and escapes.

hl7apy is not used to read, since it decodes no escape and rewrites those that it does not know.
"""

import codecs
import re
from dataclasses import dataclass
from datetime import datetime

from xcyt.archive.exchange.order import Value
from xcyt.errors import InputError

NULL = '""'
"""A field's value that says to delete what was sent before."""

MOST_DELIMITERS = 100_000
NOT_HL7 = "it is not HL7 v2: it does not begin with MSH and its delimiters"

_CHARACTER_SETS = {
    # Windows' letters are what Latin-1's control codes stand for in practice.
    "8859/1": "cp1252",
    **{f"8859/{part}": f"iso8859_{part}" for part in (2, 3, 4, 5, 6, 7, 8, 9, 15)},
    "UNICODE UTF-8": "utf-8",
    "UNICODE": "utf-8",
    "GB 18030-2000": "gb18030",
    "KS X 1001": "euc_kr",
    "BIG-5": "big5",
    "ISO IR14": "shift_jis",
    "ISO IR87": "iso2022_jp_ext",
    "ISO IR159": "iso2022_jp_ext",
}
_WIDE = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    **{
        name: tuple(start.encode(name) for start in ("MS", "FH", "BH", "\vM"))
        for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
    },
}
_HEADER = rb"(?:MSH|FHS|BHS)[^\w\s]{3}"
_BOUNDARY = re.compile(
    rb"(?<![^\r\n\v\x1c])(?:\xef\xbb\xbf)?(?=%b|[BF]TS(?:[^\w\s]|[\r\n]|\Z))" % _HEADER
)
_FRAME_START, _FRAME_END = b"\v", b"\x1c"
_CUT_SHORT = _FRAME_START
_PADDING = b"\r\n\v\x1c\x1a\0 \t"
_TIME = re.compile(r"(\d{8})(\d\d)?(\d\d)?(\d\d)?(?:\.\d+)?Z?([+-]\d{4})?")
_ESCAPES = str.maketrans(
    {"|": "\\F\\", "^": "\\S\\", "&": "\\T\\", "~": "\\R\\", "\\": "\\E\\"}
    | dict.fromkeys(map(chr, [*range(9), *range(10, 32), 0x7F, 0x85, 0x2028, 0x2029]), " ")
)


@dataclass(frozen=True)
class Segment:
    """A segment whose text is decoded. Fields and their parts count from 1, as in the standard."""

    name: str = ""
    fields: tuple[tuple[Value, ...], ...] = ()

    def repetitions(self, field: int) -> tuple[Value, ...]:
        return self.fields[field - 1] if field <= len(self.fields) else ()

    def value(self, field: int) -> Value:
        """The first repetition that holds anything; empty if there is none."""
        return next((each for each in self.repetitions(field) if words(each)), ())

    def text(self, field: int, component: int = 1) -> str:
        return part(self.value(field), component)

    def is_null(self, field: int) -> bool:
        return self.repetitions(field) == (((NULL,),),)


def part(value: Value, component: int = 1) -> str:
    """A component's first part, on one line; empty if it is missing or null."""
    parts = value[component - 1] if component <= len(value) else ()
    text = parts[0] if parts else ""
    return "" if text == NULL else " ".join(text.split())


def words(value: Value) -> str:
    """A value as free text, in which a sender may have left `&` and `^` unescaped."""
    text = "^".join("&".join(parts) for parts in value).strip("^& ")
    return "" if text == NULL else text


def escape(text: str) -> str:
    """One line of text, for a message with the usual delimiters. Control codes become spaces."""
    return text.encode(errors="replace").decode().translate(_ESCAPES)


def encode(value: Value) -> str:
    return "^".join("&".join(map(escape, parts)) for parts in value).rstrip("^&")


def moment(text: str) -> datetime | None:
    """A time that is given to the day or better, in its sender's zone if it names one."""
    # Some systems write ISO 8601's punctuation.
    digits = re.sub(r"^(\d{4})-(\d\d)-(\d\d)[T ]?", r"\1\2\3", text).replace(":", "")
    if not (found := _TIME.fullmatch(digits)):
        return None
    day, hour, minute, second = (each or "00" for each in found.groups()[:4])
    try:
        return datetime.fromisoformat(f"{day}T{hour}{minute}{second}{found[5] or ''}")
    except ValueError:
        return None


def is_hl7(data: bytes) -> bool:
    """Whether a file begins with the header of a message or a batch."""
    return bool(re.match(_HEADER, _narrowed(data)[0].lstrip(_PADDING + codecs.BOM_UTF8)))


def messages(data: bytes) -> list[bytes]:
    """The messages of a file, without MLLP frames, batch headers and trailers.

    One that is plainly cut short is marked, so that `segments` refuses it.
    """
    data, unicode = _narrowed(data)
    found = [each for each in _BOUNDARY.split(data) if each.startswith(b"MSH")]
    whole = [codecs.BOM_UTF8 * unicode + each.rstrip(_PADDING) for each in found]
    if whole and not (
        _frames_close(data) and (_batches_close(data) or data.endswith((b"\r", b"\n")))
    ):
        whole[-1] = _CUT_SHORT + whole[-1]
    return whole


def is_closed(data: bytes) -> bool:
    """Whether a file closes any batch or frame that it opens."""
    data, _ = _narrowed(data)
    return _frames_close(data) and _batches_close(data)


def ends_its_line(data: bytes) -> bool:
    return _narrowed(data)[0].endswith((b"\r", b"\n", _FRAME_END))


def segments(message: bytes) -> list[Segment]:
    """One of `messages`, decoded by its own character set and delimiters.

    Raises:
        InputError: It is cut short, or is not in the character set that it names.
    """
    if message.startswith(_CUT_SHORT):
        raise InputError("it is cut short: its MLLP frame or its batch is never closed")
    if not is_hl7(message):
        raise InputError(NOT_HL7)
    text, encoding = _decoded(message.strip(_PADDING))
    bar = text[3]
    delimiters = text[4:].partition(bar)[0]
    if not 2 <= len(set(delimiters)) == len(delimiters) <= 5 or re.search(r"[\w\s]", delimiters):
        raise InputError("its delimiters, MSH-2, cannot be read")
    if sum(map(text.count, f"{bar}{delimiters}\r\n")) > MOST_DELIMITERS:
        raise InputError(f"it has more than {MOST_DELIMITERS:,} delimiters")
    reader = _Reader(encoding, bar, *delimiters.ljust(4, "\uffff")[:4])
    # A line that does not begin like a segment is the rest of a text that held a line break.
    lines = re.split(rf"[\r\n][ \t]*(?=[A-Z][A-Z0-9]{{2}}(?:{re.escape(bar)}|[\r\n]|\Z))", text)
    header = f"MSH{bar * 2}{lines[0][4 + len(delimiters) :]}"
    return [reader.segment(line.rstrip("\r\n")) for line in (header, *lines[1:])]


@dataclass(frozen=True)
class _Reader:
    encoding: str
    field: str
    component: str
    repetition: str
    escape: str
    subcomponent: str

    def segment(self, line: str) -> Segment:
        name, *fields = re.sub(r"\r\n?", "\n", line).split(self.field)
        repeated = (tuple(map(self._value, each.split(self.repetition))) for each in fields)
        return Segment(name, tuple(repeated))

    def _value(self, text: str) -> Value:
        parts = (each.split(self.subcomponent) for each in text.split(self.component))
        return tuple(tuple(map(self._unescaped, each)) for each in parts)

    def _unescaped(self, text: str) -> str:
        """A backslash that begins no known sequence stays, as its sender meant."""
        if self.escape not in text:
            return text
        known = r"[FSTREHNP]|X(?:[0-9A-Fa-f]{2})+|[CM][0-9A-F]{4,6}|\.[a-z]{2} ?[+-]?\d*"
        mark = re.escape(self.escape)
        # One letter's bytes may be in sequences of their own.
        pattern = rf"(?:{mark}X(?:[0-9A-Fa-f]{{2}})+{mark})+|{mark}(?:{known}){mark}"
        return re.sub(pattern, lambda found: self._meaning(found[0][1:-1]), text)

    def _meaning(self, code: str) -> str:
        if code.startswith("X"):
            data = bytes.fromhex(re.sub("[^0-9A-Fa-f]", "", code))
            return re.sub(r"\r\n?", "\n", _in_character_set(data, self.encoding))
        if code[0] in "CM" and code != "C2842":
            raise InputError("it changes character set within a field; send it as UNICODE UTF-8")
        plain = {
            "F": self.field,
            "S": self.component,
            "T": self.subcomponent,
            "R": self.repetition,
            "E": self.escape,
            "P": "#",
            ".sk": " ",
        }
        return "\n" if code[:3] in (".br", ".sp", ".ce") else plain.get(code[:3], "")


def _frames_close(data: bytes) -> bool:
    return data.rfind(_FRAME_START) <= data.rfind(_FRAME_END)


def _batches_close(data: bytes) -> bool:
    kinds = re.findall(rb"(?<![^\r\n\v])[BF]([HT])S", data)
    return kinds.count(b"H") <= kinds.count(b"T")


def _narrowed(data: bytes) -> tuple[bytes, bool]:
    """UTF-16 or UTF-32 as UTF-8, and whether a file's encoding is known from its first bytes."""
    for encoding, starts in _WIDE.items():
        if data.startswith(starts):
            # What cannot be decoded stays so, and sets its own message aside.
            whole = data.decode(encoding, errors="replace")
            return whole.encode().replace("\ufffd".encode(), b"\xff"), True
    return data.removeprefix(codecs.BOM_UTF8), data.startswith(codecs.BOM_UTF8)


def _decoded(message: bytes) -> tuple[str, str]:
    """The text, and its encoding; that is empty where the message names none."""
    header = re.split(rb"[\r\n]", message.removeprefix(codecs.BOM_UTF8))[0].decode("latin-1")
    names = [*header.split(header[3]), *[""] * 18][17].upper()
    # Of several, the last is the one that has letters beyond ASCII.
    name = re.split("[~^]", names.strip("~^ "))[-1]
    if message.startswith(codecs.BOM_UTF8):
        message, encoding = message.removeprefix(codecs.BOM_UTF8), "utf-8"
    elif name in ("", NULL, "ASCII", "ISO IR6"):
        encoding = ""
    elif not (encoding := _CHARACTER_SETS.get(name, "")):
        known = re.fullmatch(r"UTF-?8|(ISO[-_ ]?8859[-_ ]([1-9]|15))|(WINDOWS-|CP)125[0-8]", name)
        if not (known or message.isascii()):
            raise InputError("its character set, MSH-18, is not known; send it as UNICODE UTF-8")
        encoding = name.replace("ISO ", "ISO") if known else ""
    return _in_character_set(message, encoding), encoding


def _in_character_set(data: bytes, encoding: str) -> str:
    for each in [encoding] if encoding else ["utf-8", "cp1252"]:
        try:
            return data.decode(each)
        except (UnicodeDecodeError, LookupError):
            continue
    raise InputError("its text is not in the character set that MSH-18 names")
