"""Seeded random PMML, with every treatment, expression and strategy that the reader takes."""

import itertools
import math

from dtree_export.support.floats import single
from tests.formats.pmml.files import (
    TRUE,
    apply,
    compound,
    derived,
    field,
    node,
    one_of,
    pmml,
    ref,
    simple,
    tag,
)

NUMBERS = [-2.5, -1, 0, 0.1, 0.3, 1, 2, 2.45, 3, 0.800000011920929, 7.7]
WORDS = ["red", "dark red", 'q"t', "a\\b", "é", "green"]
CODES = [0, 1, 2, 5, 10]
LABELS = ["a", "b", "c"]
ORDERINGS = ["lessThan", "lessOrEqual", "greaterThan", "greaterOrEqual"]
CLOSURES = ["openOpen", "openClosed", "closedOpen", "closedClosed"]


def _interval(rng, low, high):
    return tag("Interval", closure=rng.choice(CLOSURES), leftMargin=low, rightMargin=high)


def _treatments(rng, pool):
    invalid = rng.choice([None, None, "asIs", "asMissing", "asValue"])
    return {
        "invalidValueTreatment": invalid,
        "invalidValueReplacement": rng.choice(pool) if invalid == "asValue" else None,
        "missingValueReplacement": rng.choice(pool) if rng.random() < 0.25 else None,
    }


def _number_field(rng, name):
    type_name = rng.choice(["double", "double", "float", "integer"])
    body = [_interval(rng, -1, rng.choice([2.45, 7.7]))] * (rng.random() < 0.3)
    body += [tag("Value", value=-999, property="missing")] * (rng.random() < 0.3)
    body += [tag("Value", value=2, property="invalid")] * (rng.random() < 0.1)
    mining = {"missingValueReplacement": 1} if type_name == "integer" else _treatments(rng, NUMBERS)
    if rng.random() < 0.25:
        low, high = (0, 3) if type_name == "integer" else (0.1, 2.45)
        mining |= {"outliers": rng.choice(["asMissingValues", "asExtremeValues"])}
        mining |= {"lowValue": low, "highValue": high}
    return field(name, type_name, *body), mining, type_name


def _category_field(rng, name, type_name, pool):
    values = pool[:-1] if rng.random() < 0.8 else ()
    marker = "n.k." if type_name == "string" else -999
    body = [tag("Value", value=marker, property="missing")] * (rng.random() < 0.3)
    body += [tag("Value", value=pool[-1], property="invalid")] * (rng.random() < 0.15)
    optype = "ordinal" if values and rng.random() < 0.3 else "categorical"
    data = field(name, type_name, *body, values=values, optype=optype)
    return data, _treatments(rng, pool[:-1]), optype


def _of_number(rng, name):
    x, c = ref(name), rng.choice([-1.5, 0.1, 0.7, 3.0, 2])
    knots = [tag("LinearNorm", orig=a, norm=b) for a, b in [(-1, 0), (0.7, 2.5), (3.3, 0.2)]]
    bins = [
        tag("DiscretizeBin", _interval(rng, low, high), binValue=value)
        for value, (low, high) in enumerate([(None, 0), (0.1, 1), (1, 3)])
    ]
    extra = {"mapMissingTo": rng.choice([None, 1])}
    outliers = rng.choice([None, "asMissingValues", "asExtremeValues"])
    return rng.choice(
        [
            x,
            apply("/", apply("-", x, c), rng.choice([0.37, -1.1, 2])),
            apply("+", apply("*", c, x), 0.3, **extra),
            apply("-", c, x, defaultValue=rng.choice([None, 2])),
            apply(rng.choice(["min", "max"]), x, c),
            apply("if", apply("isMissing", x), c, x),
            apply("if", apply(rng.choice([*ORDERINGS, "equal"]), *rng.sample([x, c], 2)), x, 1.0),
            tag(
                "NormContinuous",
                *knots[: rng.choice([2, 3])],
                field=name,
                outliers=outliers,
                **extra,
            ),
            tag("Discretize", *bins, field=name, defaultValue=rng.choice([None, 3]), **extra),
        ]
    )


def _of_category(rng, name, pool):
    rows = [
        tag("row", tag("from", str(value)), tag("to", str(rng.randrange(4))))
        for value in rng.sample(pool, 3)
    ]
    extra = {"mapMissingTo": rng.choice([None, 1])}
    pair, table = tag("FieldColumnPair", field=name, column="from"), tag("InlineTable", *rows)
    named = [tag("Constant", str(value)) for value in rng.sample(pool, 2)]
    return rng.choice(
        [
            tag(
                "MapValues",
                pair,
                table,
                outputColumn="to",
                defaultValue=rng.choice([None, -1]),
                **extra,
            ),
            tag("NormDiscrete", field=name, value=rng.choice(pool), **extra),
            apply("if", apply(rng.choice(["isIn", "isNotIn"]), ref(name), *named), 2.0, 0.0),
            apply("if", apply("notEqual", ref(name), named[0]), 2.0, 0.0),
        ]
    )


class RandomFile:
    def __init__(self, rng):
        self.rng, self.ids = rng, itertools.count()
        self.is_regression = rng.random() < 0.25
        self.has_probabilities = rng.random() < 0.3
        fields, mining, self.kinds, more = {"t": field("t", "boolean")}, {}, {"t": "boolean"}, []
        self.pools = {"w": WORDS, "k": CODES}
        for name in "uv":
            fields[name], mining[name], self.kinds[name] = _number_field(rng, name)
            type_name = rng.choice(["float", "double"])
            more.append(derived(f"{name}'", _of_number(rng, name), type_name))
        for name, type_name in (("w", "string"), ("k", "integer")):
            pool = self.pools[name]
            fields[name], mining[name], self.kinds[name] = _category_field(
                rng, name, type_name, pool
            )
            more.append(derived(f"{name}'", _of_category(rng, name, pool)))
        self.text = pmml(
            self.node(TRUE, 3),
            fields,
            mining,
            self.outputs() + tag("LocalTransformations", *more),
            rng.choice(["double", "float"]) if self.is_regression else "string",
            missingValueStrategy=rng.choice(
                [None, "lastPrediction", "nullPrediction", "defaultChild"]
            ),
            noTrueChildStrategy=rng.choice([None, "returnLastPrediction", "returnLastPrediction"]),
        )

    def outputs(self):
        rng, has_default = self.rng, self.rng.random() < 0.3
        if self.is_regression:
            changes = {"rescaleFactor": -0.3, "rescaleConstant": 7.1, "min": 0.5, "max": 80}
            changes["castInteger"] = rng.choice(["round", "floor", "ceiling"])
            chosen = dict(rng.sample(sorted(changes.items()), rng.randrange(4)))
            default = tag("TargetValue", defaultValue=4.5) * has_default
            return tag("Targets", tag("Target", default, field="y", **chosen))
        kind = {"feature": "probability", "dataType": "double", "optype": "continuous"}
        shares = [tag("OutputField", name=label, value=label, **kind) for label in LABELS]
        priors = [
            tag("TargetValue", value=x, priorProbability=p) for x, p in [("a", 0.3), ("b", 0.7)]
        ]
        return (
            tag("Output", *shares) + tag("Targets", tag("Target", *priors, field="y")) * has_default
        )

    def predicate(self, raw, depth=2):
        rng = self.rng
        if depth and rng.random() < 0.25:
            members = [self.predicate(raw, depth - 1) for _ in range(rng.choice([2, 3]))]
            return compound(rng.choice(["and", "or", "xor", "surrogate"]), *members)
        name = f"{raw}'" if raw != "t" and rng.random() < 0.35 else raw
        if rng.random() < 0.1:
            return rng.choice(
                [TRUE, "<False/>", simple(name, "isMissing"), simple(name, "isNotMissing")]
            )
        if name == "t":
            return simple(
                name, rng.choice(["equal", "notEqual"]), rng.choice(["true", "false", "1"])
            )
        if name not in self.pools:
            if rng.random() < 0.1:
                return simple(name, rng.choice(["equal", "notEqual"]), rng.choice(CODES))
            return simple(name, rng.choice(ORDERINGS), rng.choice(NUMBERS))
        pool = self.pools[name]
        if self.kinds[name] == "ordinal" and rng.random() < 0.5:
            return simple(name, rng.choice(ORDERINGS), rng.choice(pool[:-1]))
        if rng.random() < 0.5:
            return simple(name, rng.choice(["equal", "notEqual"]), rng.choice(pool))
        words = rng.sample(pool, rng.randint(1, 3))
        words = ['"' + x.replace('"', '\\"') + '"' if name == "w" else str(x) for x in words]
        operator = rng.choice(["isIn", "isNotIn"])
        return one_of(name, " ".join(words), operator, "string" if name == "w" else "int")

    def node(self, predicate, depth):
        rng, own, children, ids = self.rng, next(self.ids), [], []
        if depth == 3 or (depth and rng.random() < 0.7):
            raw = rng.choice("uuvwwkt")
            for last in [False] * rng.choice([1, 1, 2]) + [True]:
                raw = rng.choice("uvwkt") if rng.random() < 0.2 else raw
                test = TRUE if last and rng.random() < 0.4 else self.predicate(raw)
                ids.append(next(self.ids) + 1)
                children.append(self.node(test, depth - 1))
        weights = [rng.randint(1, 30) for _ in LABELS]
        shares = [
            tag("ScoreDistribution", value=x, recordCount=rng.randint(1, 30), probability=p)
            for x, weight in zip(LABELS, weights, strict=True)
            for p in [weight / sum(weights) if self.has_probabilities else None]
            if not self.is_regression
        ]
        score = own + 0.1 if self.is_regression else rng.choice(LABELS)
        score = None if children and rng.random() < 0.2 else score
        default = rng.choice(ids) if ids else None
        return node(predicate, score, *shares, *children, id=own, defaultChild=default)

    def rows(self, model, count):
        """Draw from the doubles beside the file's own numbers and the imported thresholds."""
        pools = {"t": [True, False], "w": [*WORDS, "RED", "n.k.", "new"], "k": [*CODES, -999, 77]}
        for name in "uv":
            edges = [*NUMBERS, *map(single, NUMBERS), *model.thresholds.get(name, []) * 5]
            near = [math.nextafter(x, way) for x in edges for way in (-math.inf, x, math.inf)]
            is_whole = self.kinds[name] == "integer"
            pools[name] = [*(range(-3, 9) if is_whole else near), -999, -1e6, 1e6]
        return [
            {x: None if self.rng.random() < 0.12 else self.rng.choice(pools[x]) for x in pools}
            for _ in range(count)
        ]
