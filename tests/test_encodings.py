"""Without an encoding, Windows reads and writes text in the user's code page.

Ruff's rule for this sees only the few paths whose type it can infer.
"""

import ast

from tests.support import ROOT

PLACE_OF_ENCODING = {"read_text": 0, "write_text": 1, "open": 2}
OPEN_BYTES = {"os", "gzip", "tarfile"}


def lacks_encoding(node):
    match node:
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in PLACE_OF_ENCODING:
            return not (
                len(node.args) > PLACE_OF_ENCODING[name]
                or any(keyword.arg == "encoding" for keyword in node.keywords)
                or ast.unparse(owner) in OPEN_BYTES
                or any(ast.unparse(mode) in ("'rb'", "'wb'", "'ab'", "'r+b'") for mode in node.args)
            )
    return False


def test_every_text_file_is_opened_with_an_encoding():
    folders = "trafficlab", "pipelines", "benchmarks", "scripts", "docs", "tests"
    assert not [
        f"{path}:{node.lineno}"
        for folder in folders
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if lacks_encoding(node)
    ]
