"""Turns Markdown into a tree of a few plain tags, which the page builds from text nodes alone.

Links, images, HTML, entities and escapes stay as written: they could load something, or hide what the judge read.
"""

import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Text, or [tag, attributes, *children].
Node = str | list[Any]
# Longer text is shown raw, as parsing it would keep the next item waiting.
MAX_CHARACTERS = 20_000
PARSER = MarkdownIt("zero").enable(
    ["backticks", "blockquote", "emphasis", "fence", "heading", "hr", "list", "newline", "table"]
)
MARKUP = re.compile(r"[`|]|\*\*|~~~|^\s*(?:[-*+>#]|\d+[.)])", re.MULTILINE)
INDENTED = re.compile(r"^(?: {2,}|\t)(?![-*+] |\d+[.)] )\S", re.MULTILINE)
LISTED_OR_FENCED = re.compile(r"^\s*(?:[-*+] |\d+[.)] |```|~~~)", re.MULTILINE)
NOT_A_WORD = re.compile(r"[\W_]+")


def rendered(text: str) -> list[Node] | None:
    """None where the text reads best as it was written."""
    if len(text) > MAX_CHARACTERS:
        return None
    if INDENTED.search(text) and not LISTED_OR_FENCED.search(text):
        return [["pre", {}, text]]
    if not MARKUP.search(text):
        return None
    tree = _children(SyntaxTreeNode(PARSER.parse(text)))
    # Markdown drops a table's surplus cells, for one.
    return tree if NOT_A_WORD.sub("", words_of(tree)) == NOT_A_WORD.sub("", text) else None


def words_of(nodes: list[Node]) -> str:
    return "".join(node if isinstance(node, str) else node[1].get("value", "") + words_of(node[2:]) for node in nodes)


def _children(parent: SyntaxTreeNode) -> list[Node]:
    nodes: list[Node] = []
    for child in parent.children:
        nodes += _nodes(child, nodes[-1] if nodes else "")
    return nodes


def _nodes(node: SyntaxTreeNode, before: Node) -> list[Node]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak" | "hardbreak":
            return ["\n"]
        case "inline":
            return _children(node)
        case "code_inline":
            return [["code", {}, node.content]]
        case "fence":
            return [*([["small", {}, node.info]] if node.info else []), ["pre", {}, node.content]]
        case "heading":
            return [["h3", {}, *_children(node)]]
        case "list_item":
            return [["li", {"value": node.info} if node.info else {}, *_children(node)]]
        case "em" | "strong" if node.markup != "**" or (isinstance(before, str) and before[-1:].isalnum()):
            # As often code or mathematics as emphasis: 2*3*4, x**2 + y**2, __init__.
            return [node.markup, *_children(node), node.markup]
    return [[node.tag, {}, *_children(node)]]
