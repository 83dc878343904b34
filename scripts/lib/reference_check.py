#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Lists the public names that have no comment in a folder of Doxygen's XML, and fails if there is one."""

import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def has_comment(element: Element) -> bool:
    parts = element.findall("briefdescription") + element.findall("detaileddescription")
    return any(text.strip() for part in parts for text in part.itertext())


def place_of(element: Element) -> tuple[str, int]:
    location = element.findall("location")[0].attrib
    return location["file"], int(location["line"])


def is_public(member: Element) -> bool:
    is_friend_class = member.get("kind") == "friend" and "(" not in member.findtext("argsstring", "")
    return member.get("prot") == "public" and not is_friend_class


def public_names(compound: Element) -> Iterator[tuple[Element, Element, str]]:
    """Yields each public name of a class, namespace or file, after its element and the element that has its place."""
    scope = compound.findtext("compoundname", "")
    if compound.get("kind") in ("class", "struct", "union", "concept"):
        yield compound, compound, scope
    for member in filter(is_public, compound.iter("memberdef")):
        name = f"{scope}::{member.findtext('name')}"
        yield member, member, name
        for value in member.iter("enumvalue"):
            yield value, member, f"{name}::{value.findtext('name')}"


def main() -> None:
    files = Path(sys.argv[1]).glob("*.xml")
    compounds = (compound for path in files for compound in ElementTree.parse(path).iter("compounddef"))
    names = [name for compound in compounds if compound.get("prot") != "private" for name in public_names(compound)]
    if not names:
        sys.exit("Doxygen found no public names")
    missing = {(*place_of(at), name) for element, at, name in names if not has_comment(element)}
    for file, line, name in sorted(missing):
        print(f"{file}:{line}: {name} is public, and needs a /// comment", file=sys.stderr)
    sys.exit(1 if missing else 0)


main()
