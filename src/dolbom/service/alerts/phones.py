"""Phone numbers, from the way staff type them to the forms that gateways take.

A normalised number is national if it is Korean (01012345678), and E.164 if it is not (+12025550123).
"""

import re
import unicodedata

KOREA = "82"

# Calling codes are prefix-free. Those that match this have one or two digits, and all others have three.
SHORT_CALLING_CODE = re.compile(r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]")

# Italy, San Marino, Côte d'Ivoire, Benin, Gabon and Congo, where a leading 0 is dialled from abroad too.
KEEPS_LEADING_ZERO = {"39", "378", "225", "229", "241", "242"}

# The prefixes that Korean carriers have for calling abroad. Only the separator tells 002 from 00 and a code in 2.
CARRIER_PREFIX = re.compile(r"^\W*(?:001|002|00700)\W+")

# 00, then North America's code 1 and its ten digits. It begins like the carrier prefix 001.
NORTH_AMERICAN_WITH_00 = re.compile(r"001[2-9][0-9]{2}[2-9][0-9]{6}")

# A Korean mobile number from which Excel has dropped the leading 0 or +.
MOBILE_WITHOUT_PREFIX = re.compile(r"(?:820?)?(1[016789][0-9]{7,8})")


def phone_number(text: str) -> str | None:
    """The first number in the text, normalised, or None if that is not a phone number."""
    text = unicodedata.normalize("NFKC", text)  # full-width digits and signs become ASCII
    first = re.split(r"[,/;~]", text)[0]
    number = _dialled_digits(first)
    if mobile := MOBILE_WITHOUT_PREFIX.fullmatch(number):
        number = f"0{mobile[1]}"
    if number.startswith("+"):
        country, rest = split_country(number)
        if country not in KEEPS_LEADING_ZERO:
            rest = rest.removeprefix("0")
        number = f"0{rest}" if country == KOREA else f"+{country}{rest}"
    return number if re.fullmatch(r"(\+(?!0))?[0-9]{8,15}", number) else None


def _dialled_digits(text: str) -> str:
    """The digits alone, with + in place of any prefix for calling abroad."""
    digits = re.sub(r"[^0-9+]", "", text)
    if not re.match("00[1-9]", digits):  # no calling code begins with 0
        return digits
    carrier = CARRIER_PREFIX.match(text)
    if carrier and not NORTH_AMERICAN_WITH_00.fullmatch(digits):
        return "+" + re.sub(r"[^0-9]", "", text[carrier.end() :])
    return "+" + digits.removeprefix("00")


def split_country(number: str) -> tuple[str, str]:
    """A normalised number's calling code and the rest of it. A Korean number keeps its leading 0."""
    if not number.startswith("+"):
        return KOREA, number
    digits = number.removeprefix("+")
    short_code = SHORT_CALLING_CODE.match(digits)
    length = short_code.end() if short_code else 3
    return digits[:length], digits[length:]


def international(number: str) -> str:
    """A normalised number with its calling code and no plus sign, as in 821012345678."""
    if number.startswith("+"):
        return number.removeprefix("+")
    return KOREA + number.removeprefix("0")
