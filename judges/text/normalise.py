"""Unicode normalisation for matching, in linear time.

`unicodedata.normalize` is quadratic on a long run of combining marks, so characters are mapped one by one.
"""

import unicodedata
from collections.abc import Callable

# Regex class bodies. Hangul counts as unspaced because its particles attach to the word before.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\uf900-\ufaff\U00020000-\U0003134f"
)
MARKS = "\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
# A letter or digit of a script that puts spaces between its words.
WORD_CHARACTER = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])"

_ASCII = bytes(range(128))
_CONTROLS = bytes([*range(9), *range(14, 32), 127])
_BLANK_GLYPHS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u180b\u180c\u180d\u2800\u3164\uffa0")
_PUNCTUATION = {
    **dict.fromkeys("‘’‚‛′´ʼ", "'"),
    **dict.fromkeys("“”„‟″«»「」", '"'),
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys("—―", " - "),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    **{"⁄": "/", "▁": "_", "。": ".", "™": " ", "•": "*", "º": "°"},
}
_STROKED = dict(zip("øØłŁđĐðħı", "oOlLdDdhi", strict=True)) | {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
_LOOKALIKES = dict(
    zip(
        "аеорсухіјѕԁԛԝһАВЕКМНОРСТХУІЈЅοιναρυΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡɑᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏ",
        "aeopcyxijsdqwhABEKMHOPCTXYIJSoivapuABEZHIKMNOPTYXgaabcdeghijklmnoprstuvwy",
        strict=True,
    )
)
_LONGEST_EXPANSION = 4
_CACHED_CHARACTERS = 20_000
_FEW_CHARACTERS = 24


def to_bytes(text: str) -> bytes:
    """UTF-8 that tolerates the lone surrogates which JSON can carry."""
    return text.encode("utf-8", "surrogatepass")


class _CharacterMap(dict[int, str]):
    """A translation table that fills itself as characters are met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert
        self._unchanged: set[str] = set()

    def __missing__(self, code: int) -> str:
        converted = self._convert(chr(code))
        if len(self) < _CACHED_CHARACTERS:
            self[code] = converted
            if converted == chr(code):
                self._unchanged.add(converted)
        return converted

    def apply(self, text: str) -> str:
        encoded = to_bytes(text).translate(None, _CONTROLS)
        text = encoded.decode("utf-8", "surrogatepass")
        if text.isascii():
            return text
        unusual = set(encoded.translate(None, _ASCII).decode("utf-8", "surrogatepass"))
        changing = [character for character in unusual - self._unchanged if self[ord(character)] != character]
        if len(changing) > _FEW_CHARACTERS:
            return text.translate(self)
        # A few replacements cost far less than one table look-up for every character.
        for character in changing:
            text = text.replace(character, self[ord(character)])
        return text


def _is_invisible(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cf", "Cc")
        or character in _BLANK_GLYPHS
        or "\ufe00" <= character <= "\ufe0f"
        or "\U000e0000" <= character <= "\U000e0fff"
    )


def _visible(character: str) -> str:
    if character.isascii() or character in _PUNCTUATION:
        return _PUNCTUATION.get(character, character)
    if _is_invisible(character):
        return ""
    # Kana and Hangul stay composed, or a phrase could match half a syllable.
    is_syllable = "\u3040" <= character <= "\ud7a3"
    expanded = unicodedata.normalize("NFKC" if is_syllable else "NFKD", character)
    if len(expanded) > _LONGEST_EXPANSION:
        return character
    # Without a space, "2½" would read as 21/2.
    gap = " " if "⁄" in expanded else ""
    return gap + "".join(_PUNCTUATION.get(part, part) for part in expanded)


def _unaccented(character: str) -> str:
    return "".join(_STROKED.get(part, part) for part in _visible(character) if not "\u0300" <= part <= "\u036f")


def _latinised(character: str) -> str:
    return "".join(_LOOKALIKES.get(part, part) for part in _unaccented(character))


# Each keeps letter case, and does all that the one before it does.
# Compatibility forms expanded, invisible characters dropped, typographic punctuation made plain.
visible = _CharacterMap(_visible).apply
unaccented = _CharacterMap(_unaccented).apply
# Cyrillic and Greek letters that look Latin become Latin.
latinised = _CharacterMap(_latinised).apply
