"""Finding residents by name, id or phone, as Korean is typed."""

import re
import unicodedata

from django.db.models import QuerySet

from dolbom.service.models import Resident

LONGEST = 100
VOWEL, FINAL = "[\u1161-\u1175]", "[\u11a8-\u11c2]"


def matching(residents: QuerySet[Resident], typed: str) -> list[str]:
    """Their ids, in order of name. ㄱㅅㅈ and 김ㅅㅈ find 김순자, and so does each state of typing it."""
    typed = "".join(unicodedata.normalize("NFC", typed[:LONGEST]).casefold().split())
    rows = list(residents.values_list("person", "name", "phone"))
    if typed:
        named = re.compile("".join(_pattern(it, last=n == len(typed)) for n, it in enumerate(typed, 1))).search
        digits = typed.replace("-", "")
        rows = [
            (person, name, phone)
            for person, name, phone in rows
            if named(_letters(name or ""))
            or named(_letters(person))
            or (digits.isdigit() and digits in re.sub(r"\D", "", phone or ""))
        ]
    return [person for person, *_ in sorted(rows, key=lambda row: (not row[1], row[1] or "", row[0]))]


def _letters(text: str) -> str:
    return unicodedata.normalize("NFD", text.casefold().replace(" ", ""))


def _pattern(character: str, *, last: bool) -> str:
    letters = _letters(character)
    if "ㄱ" <= character <= "ㅎ":  # a keyboard joins ㄱ and ㅅ into ㄳ
        return "".join(f"{_jamo('CHOSEONG', it)}{VOWEL}{FINAL}?" for it in _consonants(character))
    if not "가" <= character <= "힣":
        return re.escape(letters)
    if not last:
        return f"{letters}(?!{FINAL})"
    if len(letters) == 2:
        return letters
    *kept, moving = _consonants(letters[2])  # until its vowel is typed, the next syllable's initial sits here
    moved = "".join(_jamo("JONGSEONG", it) for it in kept) + _jamo("CHOSEONG", moving)
    return f"{letters[:2]}(?:{letters[2]}|{moved})"


def _consonants(letter: str) -> list[str]:
    return unicodedata.name(letter).split()[-1].split("-")


def _jamo(position: str, consonant: str) -> str:
    return unicodedata.lookup(f"HANGUL {position} {consonant}")
