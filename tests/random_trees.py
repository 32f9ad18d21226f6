"""Seeded random trees and rows. Pass a `random.Random`, or Hypothesis' `randoms()`."""

import math
import string

from dtree_export.model.columns import as_text

NAMES = ["age", "class", "row", "predict", "2nd", "a b", "a_b", "µ", "μ", "纹理", "self", 'q"\\*/']
WORDS = ["red", "Red dark", "a,b", "it's", '"q"', "back\\", "*/", "{{x}}", "é", "清晰", "🌳", "7"]
SWAP_ASCII = str.maketrans(string.ascii_letters, string.ascii_letters.swapcase())
THRESHOLDS = [-1e300, -3.0, -0.1, 0.0, 5e-324, 0.1, 2.45, 3.0, 16777216.5, 1.0000000000000002, 1e22]


def _values(rng):
    pool = rng.choice([WORDS, WORDS, [10, 30, 70, -1, 0, 1], [0.5, 1, 2.25], [True, False]])
    return rng.sample(pool, rng.randint(2, min(5, len(pool))))


def _feature(rng, name):
    feature = {"name": name, "type": "number"}
    if rng.random() < 0.55:
        feature |= {"type": "category", "values": _values(rng)}
        if rng.random() < 0.4:
            feature["aliases"] = {"?": None, "OTHER spelling": rng.choice(feature["values"])}
    return feature | ({"blanks": 3} if rng.random() < 0.4 else {})


def _conditions(rng, feature):
    if rng.random() < 0.1:
        return [{"missing": True}, {"other": True}]
    if feature["type"] == "number":
        threshold = rng.choice(THRESHOLDS)
        branches = [{"<=": threshold}, {">": threshold}]
    else:
        groups = {}
        for value in rng.sample(feature["values"], rng.randint(1, len(feature["values"]))):
            groups.setdefault(rng.randrange(4), []).append(value)
        branches = [{"in": group} for group in groups.values()]
        if rng.random() < 0.3:
            branches.append({"other": True})
        elif rng.random() < 0.5:
            rng.choice(branches)["other"] = True
    if rng.random() < 0.15:
        branches.append({"missing": True})
    elif rng.random() < 0.7:
        rng.choice(branches)["missing"] = True
    return branches


def _node(rng, features, labels, depth):
    if labels:
        present = rng.sample(labels, rng.randint(1, len(labels)))
        node = {"predict": present[0], "counts": {as_text(x): rng.randint(1, 40) for x in present}}
    else:
        node = {"predict": rng.choice([-2.5, 0, 3, 1e21, 0.1 + 0.2]), "rows": rng.randint(1, 40)}
    if depth and rng.random() < 0.85:
        feature = rng.choice(features)
        branches = _conditions(rng, feature)
        rng.shuffle(branches)
        node["split"] = feature["name"]
        node["branches"] = [branch | _node(rng, features, labels, depth - 1) for branch in branches]
    return node


def _reading_keys(rng, feature):
    """Keys that say how a feature's cells are read, and values that make them matter."""
    keys = {"missing": rng.choice([[], [-999], ["n.k.", -999]])}
    if feature["type"] == "number":
        keys |= {"decimal": rng.choice([None, ","]), "unit": rng.choice([None, "%", "€", "any"])}
    else:
        keys["open"] = rng.random() < 0.3
        if "aliases" not in feature and rng.random() < 0.4:
            keys["values"] = rng.choice([["yes", "no"], ["f", "t"], ["007", "3", "5more"], [0, 1]])
        if isinstance(keys.get("values", feature["values"])[0], str):
            keys["keep_case"] = rng.random() < 0.3
    return {key: member for key, member in keys.items() if member}


def random_document(rng, depth=4, untidy=False):
    """A valid document, with every kind of split, value and target among its seeds."""
    features = [_feature(rng, name) for name in rng.sample(NAMES, rng.randint(1, 5))]
    if untidy:
        features = [feature | _reading_keys(rng, feature) for feature in features]
    labels = _values(rng) if rng.random() < 0.8 else None
    kind = {"type": "category", "values": labels} if labels else {"type": "number"}
    return {
        "format": "dtree/2",
        "target": {"name": "answer"} | kind,
        "features": features,
        "counted": "unchecked",
        "tree": _node(rng, features, labels, depth),
    }


def _cell(rng, feature, unseen):
    if rng.random() < 0.15:
        return None
    if feature["type"] == "number":
        near = rng.choice(THRESHOLDS)
        sides = [math.nextafter(near, -math.inf), math.nextafter(near, math.inf)]
        return rng.choice([near, near, *sides, *sides, math.inf, -math.inf, math.nan])
    first = feature["values"][0]
    if rng.random() < unseen and not isinstance(first, bool):
        return "never seen" if isinstance(first, str) else 99
    aliases = list(feature.get("aliases", ())) if isinstance(first, str) else []
    return rng.choice(feature["values"] + aliases)


def random_row(rng, document, unseen=0.05):
    """A row whose cells have the right types. Some are missing, aliases or unseen."""
    return {feature["name"]: _cell(rng, feature, unseen) for feature in document["features"]}


def _untidy_cell(rng, feature):
    if rng.random() < 0.2:
        return rng.choice([None, " ", "?", "NA ", "null", *feature.get("missing", ())])
    if feature["type"] == "category":
        value = rng.choice([*feature["values"], *feature.get("aliases", ())])
        text = as_text(value)
        strays = [True, False, 0, 1, 3, 7, "3", "Yes", "t", "never seen"]
        return rng.choice(
            [value, text, f"  {text} ", text.translate(SWAP_ASCII), rng.choice(strays)]
        )
    number = rng.choice([-1234.5, -3, -0.1, 0, 0.1, 2.45, 2.5, 3, 1250, 16777216.5, 16777217])
    text = rng.choice([f"{number}", f"{number:,}", f"{number:.8e}", f"{number:+.2f}"])
    if feature.get("decimal") == ",":
        text = text.translate(str.maketrans(".,", ",."))
    sign = feature.get("unit", "").replace("any", "$")
    return rng.choice([number, f" {text}", f"{text} {sign}", f"{sign}{text}"])


def untidy_row(rng, document):
    """A row as it may really arrive. No cell is an error, unless unseen ones are."""
    return {feature["name"]: _untidy_cell(rng, feature) for feature in document["features"]}
