"""In-memory editing of a zip archive of XML parts, such as an Office or OpenDocument file."""

import io
import re
import zipfile
from typing import Any

Element = Any


class XmlPackage:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._parsed: dict[str, Element] = {}

    def list_paths(self, pattern: str) -> list[str]:
        return sorted(path for path in self._archive.namelist() if re.fullmatch(pattern, path))

    def parse_parts(self, pattern: str) -> list[Element]:
        """Return the root of each part whose whole path matches `pattern`. `to_bytes` includes changes to them."""
        from lxml import etree  # type: ignore[import-untyped,unused-ignore]

        paths = self.list_paths(pattern)
        for path in paths:
            if path not in self._parsed:
                parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
                self._parsed[path] = etree.fromstring(self._archive.read(path), parser)
        return [self._parsed[path] for path in paths]

    def to_bytes(self) -> bytes:
        from lxml import etree

        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path in dict.fromkeys(self._archive.namelist()):
                root = self._parsed.get(path)
                data = self._archive.read(path) if root is None else etree.tostring(root, encoding="utf-8")
                archive.writestr(path, data)
        return buffer.getvalue()


def get_local_name(element: Element) -> str:
    """Return the tag without its namespace, which differs between Strict and Transitional files."""
    return str(element.tag).rpartition("}")[2]


def get_attributes(element: Element) -> dict[str, str]:
    return {} if element is None else {name.rpartition("}")[2]: value for name, value in element.items()}


def create_element(element: Element, tag: str, text: str | None = None) -> Element:
    """Create an element in the namespace of `element`."""
    new_element = element.makeelement(f"{element.tag.rpartition('}')[0]}}}{tag}")
    new_element.text = text
    return new_element
