"""The flash that one four-leaf iris tree takes on two small chips, beside m2cgen and emlearn.

    python benchmarks/flash.py

Each program reads four volatile floats, and stores the number of the class. All get the same tree
and the same flags. A share is of m2cgen's whole program, and then of what its tree adds to a
program with none. It needs avr-gcc with avr-libc, and arm-none-eabi-gcc with newlib.
"""

import subprocess
import tempfile
from pathlib import Path

import emlearn
import m2cgen
from measure import heading, options, row
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import dtree_export as dt

FLAGS = ["-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
# The Cortex-M0 gets no start-up code, which is the board's.
CHIPS = {
    "ATmega328P": ("avr", "-mmcu=atmega328p"),
    "Cortex-M0": ("arm-none-eabi", "-mcpu=cortex-m0 --specs=nano.specs -nostartfiles -emain"),
}
MAIN = """#include <stdint.h>
{code}
volatile {read} in[4];
volatile int out;
int main(void) {{
    {kind} x[4] = {{in[0], in[1], in[2], in[3]}};
    {call}
    for (;;) {{}}
}}
"""
LARGEST = "double p[3]; score(x, p); out = p[1] > p[0]; if (p[2] > p[out]) out = 2;"


def programs() -> dict[str, str]:
    iris = load_iris()
    fitted = DecisionTreeClassifier(max_leaf_nodes=4, random_state=0).fit(iris.data, iris.target)
    tree = dt.from_sklearn(fitted, names=["x0", "x1", "x2", "x3"])
    cells = ", ".join(f"x[{feature.name[1:]}]" for feature in tree.model.used)
    # Its default is for inputs that the caller has scaled to whole numbers.
    scaled = DecisionTreeClassifier(max_leaf_nodes=4, random_state=0)
    scaled.fit((iris.data * 100).round(), iris.target)
    parts = {
        "dtree-export `--bare`": (
            tree.export("c", bare=True),
            "float",
            f"predict_row row = {{{cells}}}; out = predict(&row);",
        ),
        "m2cgen": (m2cgen.export_to_c(fitted), "double", LARGEST),
        "emlearn, `float`": (
            emlearn.convert(fitted, method="inline", dtype="float").save(name="tree"),
            "float",
            "out = tree_predict(x, 4);",
        ),
        "emlearn, inputs scaled to `int16_t`": (
            emlearn.convert(scaled, method="inline").save(name="tree"),
            "int16_t",
            "out = tree_predict(x, 4);",
        ),
        "No tree": ("", "float", "out = 0;"),
    }
    return {
        name: MAIN.format(code=code, kind=kind, read=kind.replace("double", "float"), call=call)
        for name, (code, kind, call) in parts.items()
    }


def flash(source: str, tools: str, flags: str) -> int:
    """Return the bytes of a program's code and of its data's first values."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.c").write_text(source)
        command = [f"{tools}-gcc", *FLAGS, *flags.split(), f"-I{emlearn.includedir}", "main.c"]
        subprocess.run(command, cwd=folder, check=True)
        sizes = subprocess.check_output([f"{tools}-size", "a.out"], cwd=folder, text=True)
    text, data, *_ = sizes.splitlines()[1].split()
    return int(text) + int(data)


def main() -> None:
    options(__doc__, needs_data=False)
    sizes = {name: [flash(x, *chip) for chip in CHIPS.values()] for name, x in programs().items()}
    heading("Code", *(f"{chip}: {part}" for chip in CHIPS for part in ("bytes", "shares")))
    for name, own in sizes.items():
        cells = []
        for size, theirs, empty in zip(own, sizes["m2cgen"], sizes["No tree"], strict=True):
            cells += [f"{size:,}", f"{size / theirs:.2f}, {(size - empty) / (theirs - empty):.2f}"]
        row(name, *cells)


if __name__ == "__main__":
    main()
