"""Korean regions under their short, long and former names."""

import unicodedata
from collections.abc import Iterable

from dolbom.tables.schema import spelling

PROVINCES = {
    spelling(name): short
    for short, names in {
        "서울": "서울특별시 서울시",
        "부산": "부산광역시 부산시",
        "대구": "대구광역시 대구시",
        "인천": "인천광역시 인천시",
        "광주": "광주광역시",  # 광주시 is a city in 경기
        "대전": "대전광역시 대전시",
        "울산": "울산광역시 울산시",
        "세종": "세종특별자치시 세종시",
        "경기": "경기도",
        "강원": "강원도 강원특별자치도",
        "충북": "충청북도",
        "충남": "충청남도",
        "전북": "전라북도 전북특별자치도",
        "전남": "전라남도",
        "경북": "경상북도",
        "경남": "경상남도",
        "제주": "제주도 제주특별자치도",
    }.items()
    for name in (short, *names.split())
}


def region_key(name: str) -> tuple[str, ...]:
    """The same for every spelling of a region: its names from the widest to the narrowest."""
    parts = unicodedata.normalize("NFKC", name).casefold().rstrip(".").split() or [name]
    if spelling(name) in PROVINCES:
        return (PROVINCES[spelling(name)],)
    return (PROVINCES.get(parts[0], parts[0]), *parts[1:])


def matches(name: str, known: Iterable[str]) -> list[str]:
    """The known regions that `name` may mean: 중구 may be 서울 중구 or 부산 중구, and 서울 중구 may be 중구."""
    key, keys = region_key(name), {other: region_key(other) for other in known}
    same = [other for other, theirs in keys.items() if theirs == key]
    return same or [other for other, theirs in keys.items() if theirs[-len(key) :] == key[-len(theirs) :]]
