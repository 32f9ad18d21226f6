"""Small PMML files for tests, and JPMML's answers for them."""

import importlib.util
import json
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from xml.sax.saxutils import quoteattr

from dtree_export.api import Tree
from dtree_export.formats.load import load_bytes
from dtree_export.verify.runners.pmml import DRIVER
from tests.support import need

SAMPLES = Path(__file__).parent / "samples"
TRUE = "<True/>"


def tag(element, *body, **attributes):
    pairs = (f" {key}={quoteattr(str(x))}" for key, x in attributes.items() if x is not None)
    return f"<{element}{''.join(pairs)}>{''.join(body)}</{element}>"


def field(name, type_name="double", *body, values=(), optype=None):
    optype = optype or (
        "categorical" if values or type_name in ("string", "boolean") else "continuous"
    )
    listed = (tag("Value", value=value) for value in values)
    return tag("DataField", *body, *listed, name=name, optype=optype, dataType=type_name)


def simple(name, operator, value=None):
    return tag("SimplePredicate", field=name, operator=operator, value=value)


def one_of(name, words, operator="isIn", kind="string"):
    array = tag("Array", words, type=kind)
    return tag("SimpleSetPredicate", array, field=name, booleanOperator=operator)


def compound(operator, *members):
    return tag("CompoundPredicate", *members, booleanOperator=operator)


def node(predicate, score, *children, counts=None, **attributes):
    shares = (tag("ScoreDistribution", value=x, recordCount=n) for x, n in (counts or {}).items())
    return tag("Node", predicate, *shares, *children, score=score, **attributes)


def derived(name, expression, type_name="double"):
    optype = "categorical" if type_name == "string" else "continuous"
    return tag("DerivedField", expression, name=name, optype=optype, dataType=type_name)


def apply(function, *arguments, **attributes):
    """An argument is XML, or a number for a constant."""
    parts = (x if isinstance(x, str) else tag("Constant", repr(x)) for x in arguments)
    return tag("Apply", *parts, function=function, **attributes)


def ref(name):
    return tag("FieldRef", field=name)


def pmml(root, fields=None, mining=None, before="", target="string", **attributes):
    """`fields` maps each input to its DataField, and `mining` to its MiningField's attributes."""
    fields = {"x": field("x")} if fields is None else fields
    is_regression = target in ("double", "float")
    inputs = (tag("MiningField", name=name, **(mining or {}).get(name, {})) for name in fields)
    model = tag(
        "TreeModel",
        tag("MiningSchema", tag("MiningField", name="y", usageType="predicted"), *inputs),
        before,
        root,
        functionName="regression" if is_regression else "classification",
        **attributes,
    )
    answer = field("y", target, optype=None if is_regression else "categorical")
    dictionary = tag("DataDictionary", answer, *fields.values())
    namespace = "http://www.dmg.org/PMML-4_4"
    return tag("PMML", "<Header/>", dictionary, model, xmlns=namespace, version="4.4")


def load(text):
    """Load PMML text, without its notices."""
    with warnings.catch_warnings(action="ignore"):
        return Tree(load_bytes(text.encode() if isinstance(text, str) else text, "t.pmml"))


def jpmml(folder, cases):
    """Return JPMML's results for each pair of a file's text and its rows."""
    need(shutil.which("java") and importlib.util.find_spec("jpmml_evaluator"), "JPMML")
    requests = []
    for number, (text, rows) in enumerate(cases):
        (path := folder / f"{number}.pmml").write_bytes(text.encode())
        requests.append({"file": str(path), "rows": rows})
    done = subprocess.run(
        [sys.executable, DRIVER], input=json.dumps(requests), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
