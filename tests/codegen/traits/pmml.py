import math
import re

from dtree_export.codegen.generate import prepared
from dtree_export.errors import ExportError
from dtree_export.verify.runners.base import Job
from tests.codegen.traits import Traits

_SWAPS = {"lessOrEqual": "lessThan", "greaterThan": "lessThan", "equal": "notEqual"}


def _job(tree, options):
    """A tree with a control character in its text is refused, and gets no text."""
    emitter = prepared(tree.model, options.pop("to"), options)
    try:
        return Job(emitter, tree.export("pmml", **options), [])
    except ExportError as error:
        assert "XML has no way to write" in str(error)
        return Job(emitter, "", [])


def _mutants(text):
    def changed(found, new):
        return text[: found.start(1)] + new + text[found.end(1) :]

    for found in re.finditer(rf'operator="({"|".join(_SWAPS)})"', text):
        yield changed(found, _SWAPS[found[1]])
    for found in re.finditer(r'"lessOrEqual" value="([\d.]+)"', text):
        for way in (-math.inf, math.inf):
            yield changed(found, repr(math.nextafter(float(found[1]), way)))
    for found in re.finditer(r'id="[3467]" score="(\w)"', text):
        yield changed(found, "b" if found[1] == "a" else "a")


TRAITS = Traits(
    is_slow=True, job=_job, adapt=lambda name, job: job if job.text else None, mutants=_mutants
)
