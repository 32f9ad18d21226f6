"""The words in which a runner and a driver pass values.

They hold text as hexadecimal UTF-8 and numbers as their bits, so no driver parses or rounds.
Only a dynamic language is handed an int that no float holds.
"""

import struct

from dtree_export.model.columns import MAX_WHOLE, Value


def encoded(cell: Value | None) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return "s" + cell.encode().hex()
    if isinstance(cell, bool):
        return "t" if cell else "f"
    if isinstance(cell, int) and abs(cell) > MAX_WHOLE:
        return f"i{cell}"
    return "n" + struct.pack(">d", cell).hex()


def decoded(word: str) -> Value:
    if word[0] == "s":
        return bytes.fromhex(word[1:]).decode()
    if word[0] == "n":
        bits = bytes.fromhex(word[1:])
        return float(struct.unpack(">f" if len(bits) == 4 else ">d", bits)[0])
    return {"t": True, "f": False}[word]


def decoded_lists(line: str) -> list[list[Value]]:
    """Read `= FEATURES = CLASSES`, which a driver prints for each job before any answer."""
    _, features, classes = line.split("=")
    return [list(map(decoded, words.split())) for words in (features, classes)]
