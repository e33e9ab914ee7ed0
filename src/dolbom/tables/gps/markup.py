"""XML from strangers: no entity is expanded, and nothing is fetched."""

from typing import Any, TypeAlias

from dolbom.tables.limits import LIMITS, within
from dolbom.tables.problems import refuse
from dolbom.words import phrase

Element: TypeAlias = Any


def parse(data: bytes, source: str, root_name: str) -> Element:
    from lxml import etree

    within("xml_bytes", len(data), source)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        refuse(phrase("bad.xml", line=error.position[0], at=error.position[1]), source)
    if root.getroottree().docinfo.internalDTD is not None:
        refuse(phrase("bad.doctype"), source)
    if root.xpath(f"boolean({'/*' * (LIMITS['xml_depth'] + 1)})"):
        within("xml_depth", LIMITS["xml_depth"] + 1, source)
    if name_of(root) != root_name:
        refuse(phrase("bad.damaged", format=root_name.upper()), source)
    return root


def name_of(element: Element) -> str:
    """A tag without its namespace, which differs between versions and apps."""
    return str(element.tag).rpartition("}")[2]
