"""Keeps a spreadsheet from changing the text in a CSV file as it opens it."""

import re
import unicodedata

_ENGLISH_MONTHS = (
    "january february march april may june july august september october november december"
)
# German, French, Spanish, Italian and Dutch, but for those that are English words, such as "set".
_OTHER_MONTHS = (
    "jän januar februar mär märz mrz mai juni juli okt oktober dez dezember "
    "janv janvier févr février mars avr avril juin juil juillet août septembre octobre novembre "
    "déc décembre ene enero febrero marzo abr abril mayo junio julio agosto septiembre octubre "
    "noviembre dic diciembre gennaio febbraio aprile maggio giugno luglio settembre ottobre "
    "dicembre januari februari mrt maart mei augustus"
)
_BOOLEANS = "true false wahr falsch vrai faux verdadero falso vero waar onwaar"


def _any_of(words: str, *, shortest: int | None = None) -> str:
    """A pattern for one of the words, which may be cut down to `shortest` letters."""
    forms = (it[:end] for it in words.split() for end in range(shortest or len(it), len(it) + 1))
    return rf"(?<![^\W\d])(?:{'|'.join(forms)})(?![^\W\d])"


_MONTH = f"(?:{_any_of(_ENGLISH_MONTHS, shortest=3)}|{_any_of(_OTHER_MONTHS)})"
_WEEKDAY = _any_of("monday tuesday wednesday thursday friday saturday sunday", shortest=3)
_FORMULA_BOOLEAN_OR_ERROR = re.compile(
    rf"[=+\-@].*|{_any_of(_BOOLEANS)}|#(n/a|nv|getting_data|[^\W\d][\w/]*[!?])|err:\d+", re.DOTALL
)
# The letters that a number, a date or a time can have in it.
_WORDS_OF_A_VALUE = re.compile(
    rf"{_MONTH}|^{_WEEKDAY}(?=.*({_MONTH}|\d[/.-]\d))"
    rf"|(?<=\d)(st|nd|rd|th)(?=[\s,-]*({_MONTH}|\d{{4}}$))"
    r"|(?<=\d)(\s?[ap]\.?m\b|\s[ap]$)|(?<=:\d\d)([ap]|z)$"
    r"|(?<=\d)[年月日]"
    r"|(?<=\d)t(?=\d\d?:)"
    r"|(?<=[\d.])e(?=[+-]?\d+\W*$)"
    r"|^(r|us)(?=\$)|^(chf|kr)\b|\b(chf|kr|zł|kč)\.?$"
)
_MARKS_OF_A_VALUE = frozenset(".,:/%+-()'\N{RIGHT SINGLE QUOTATION MARK}\N{MINUS SIGN}")


def kept_as_text(text: str) -> str:
    """The text, after an apostrophe if it would be taken for a formula or any kind of value.

    Text that begins with an apostrophe gets one too, so dropping the first gives any text back.
    """
    plain = unicodedata.normalize("NFKC", text).strip().lower()
    is_value = any(map(str.isdecimal, plain)) and all(  # a number, money, a date or a time
        each in _MARKS_OF_A_VALUE or each.isspace() or unicodedata.category(each) in ("Nd", "Sc")
        for each in _WORDS_OF_A_VALUE.sub("", plain)
    )
    is_at_risk = is_value or _FORMULA_BOOLEAN_OR_ERROR.fullmatch(plain)
    return f"'{text}" if is_at_risk or text.startswith(("\t", "\r", "\n", "'")) else text
