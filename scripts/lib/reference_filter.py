#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Prints a public header as Doxygen should see it. Line numbers stay, and the layout must be clang-format's."""

import re
import sys
from pathlib import Path

DETAIL = re.compile(r"^namespace ((?:weir::)?detail\b[\w:]*) \{$.*?^\} // namespace \1$", re.M | re.S)
CLASS = re.compile(r"^(class|struct) (\w+)([^;{]*)\{\n(.*?)^\};", re.M | re.S)
# A defaulted or deleted constructor, destructor or assignment, with the comment above it if there is one.
SPECIAL = re.compile(
    r"(^ *///.*\n)?^ +(?:(?:virtual )?~?\w+|\w+& operator=)\([^()]*\)[\w ]* = (?:default|delete);$", re.M
)


def blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def without_plain_special_members(text: str) -> str:
    return SPECIAL.sub(lambda member: member[0] if member[1] else "", text)


def detail_classes() -> dict[str, re.Match[str]]:
    """Maps the name of each class in weir::detail to its match of CLASS."""
    headers = (path for folder in ("actors", "config", "protocol", "testing") for path in Path(folder).rglob("*.hpp"))
    blocks = (block[0] for path in headers for block in DETAIL.finditer(path.read_text()))
    return {found[2]: found for block in blocks for found in CLASS.finditer(block)}


def inherited_members(base_clause: str, classes: dict[str, re.Match[str]]) -> str:
    """Gives the public members of the detail classes that a base clause names, also as template arguments."""
    members = ""
    for name in dict.fromkeys(re.findall(r"\w+", base_clause)):
        if base := classes.get(name):
            first_access = "public:\n" if base[1] == "struct" else ""
            sections = re.findall(r"^public:\n(.*?)(?=^\w+:$|\Z)", first_access + base[4], re.M | re.S)
            members += re.sub(rf"(^ *///.*\n)*^  (explicit )?~?{name}\(.*;$", "", "".join(sections), flags=re.M)
            members += inherited_members(base[3], classes)
    return members


def on_one_line(code: str) -> str:
    code = re.sub(r"(?:^ *///.*\n)+", lambda comment: f"/** {comment[0].replace('///', '')} */", code, flags=re.M)
    code = re.sub(r"///<(.*)", r"/**<\1 */", code)
    return re.sub(r"(?<!\S)//.*", "", code).replace("\n", " ")


def with_inherited_members(found: re.Match[str]) -> str:
    """Copies what a class inherits from weir::detail into the class, since the base itself is left out."""
    if not re.search(r"public (weir::)?detail::", found[3]):
        return found[0]
    members = on_one_line(without_plain_special_members(inherited_members(found[3], detail_classes())))
    bases = "\n" * found[3].count("\n") if found[3].count("public ") == 1 else found[3]
    return f"{found[1]} {found[2]}{bases} {{\n{found[4]}public: {members} }};"


def with_file_comment(text: str) -> str:
    """A comment above `namespace weir` describes the file. Doxygen skips the macros of a file that has none."""
    above = re.compile(r"^\n///(.*\n(?:///.*\n)*)namespace weir \{$", re.M)
    text, count = above.subn(r"/// @file\n///\1namespace weir {", text, count=1)
    return text if count else "/** @file */ " + text


def main() -> None:
    text = Path(sys.argv[1]).read_text()
    text = re.sub(r"^#if __has_include\(.*", "#if 1", text, flags=re.M)
    text = re.sub(r"^ *// NOLINT.*", "", DETAIL.sub(blank, text), flags=re.M)
    text = re.sub(r"^(CAF_\w+|WEIR_\w+|static_assert)\(.*\);?$", "", text, flags=re.M)
    text = CLASS.sub(with_inherited_members, without_plain_special_members(text))
    sys.stdout.write(with_file_comment(text))


main()
