"""The Python API. Each call imports only what it uses, so that small jobs start at once."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from dtree_export import files, outputs
from dtree_export.errors import Fault, InvalidTreeError, OptionError
from dtree_export.files import PathLike
from dtree_export.model import interpreter
from dtree_export.model.document import to_document
from dtree_export.model.interpreter import Row, Unseen
from dtree_export.model.load import load_bytes, load_data
from dtree_export.model.printer import to_json
from dtree_export.model.schema import schema_text
from dtree_export.model.textbook_out import to_textbook, to_textbook_json
from dtree_export.model.tree import MAX_FILE_BYTES, Model, Value
from dtree_export.tables.options import TableOptions, check_options
from dtree_export.training.options import Algorithm, ClassWeight, Pruner, Task, TrainingOptions

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from dtree_export.codegen.verify import Verdict
    from dtree_export.review.diff import Diff
    from dtree_export.review.explain import Explanation
    from dtree_export.review.metrics import Evaluation


@dataclass(frozen=True, repr=False)
class Tree:
    """A decision tree. Get one from `train`, `load` or `from_sklearn`."""

    model: Model
    # What training did and found, and with `trace=True` its calculations. Neither is saved.
    summary: str = field(default="", compare=False)
    trace: str = field(default="", compare=False)

    @property
    def features(self) -> list[str]:
        """The features' names, in the order that a sequence row has."""
        return list(self.model.by_name)

    @property
    def classes(self) -> list[Value]:
        """The labels, in the order of `predict_proba`'s columns. Empty for regression."""
        return list(self.model.target.values)

    @property
    def leaves(self) -> int:
        return self.model.leaves

    @property
    def depth(self) -> int:
        """The most splits between the root and a leaf."""
        return self.model.depth

    def classify(self, row: Row, unseen: Unseen = "error") -> Value:
        """Answer for one row: a mapping by name, or a sequence in the order of `features`."""
        return interpreter.classify(self.model, row, unseen)

    def predict(
        self, data: Any, unseen: Unseen = "fallback", **options: Unpack[TableOptions]
    ) -> list[Value]:
        """Answer for each row of a file, a frame, or a list of rows or dicts."""
        from dtree_export.tables.batch import predict

        return predict(self.model, data, unseen, _checked(options))

    def predict_proba(
        self, data: Any, unseen: Unseen = "fallback", **options: Unpack[TableOptions]
    ) -> NDArray[np.float64]:
        """Return an array of shape (rows, classes)."""
        from dtree_export.tables.batch import predict_proba

        return predict_proba(self.model, data, unseen, _checked(options))

    def write_predictions(
        self,
        data: Any,
        output: PathLike | None = None,
        *,
        proba: bool = False,
        explain: bool = False,
        unseen: Unseen = "fallback",
        raw: bool = False,
        **options: Unpack[TableOptions],
    ) -> None:
        """Stream each row and its prediction to a file, or as CSV to standard output."""
        from dtree_export.tables.output import write_predictions

        explainer = None
        if explain:
            from dtree_export.review.explain import Explainer

            explainer = Explainer(self.model).sentence
        write_predictions(
            self.model,
            data,
            output,
            proba=proba,
            explainer=explainer,
            unseen=unseen,
            raw=raw,
            options=_checked(options),
        )

    def explain(
        self, data: Any, unseen: Unseen | None = None, **options: Unpack[TableOptions]
    ) -> Explanation | list[Explanation]:
        """Give the conditions behind one row's answer, or a list of them for a table."""
        from dtree_export.review.explain import explain

        return explain(self.model, data, unseen, _checked(options))

    def evaluate(
        self, data: Any, unseen: Unseen = "fallback", **options: Unpack[TableOptions]
    ) -> Evaluation:
        """Score the tree on a table that has the target."""
        from dtree_export.review.metrics import evaluate

        return evaluate(self.model, data, unseen, _checked(options))

    def diff(self, new: Tree | PathLike, data: Any = None, **options: Unpack[TableOptions]) -> Diff:
        """Work out where `new` answers differently from this tree."""
        from dtree_export.review.diff import diff

        new = new if isinstance(new, Tree) else load(new)
        return diff(self.model, new.model, data, _checked(options))

    def verify(
        self,
        code: PathLike,
        data: Any = None,
        *,
        dialect: str | None = None,
        **options: Unpack[TableOptions],
    ) -> Verdict:
        """Run a generated file with its real toolchain, and compare it with the interpreter."""
        from dtree_export.codegen.verify import verify

        return verify(self.model, code, data, dialect, _checked(options))

    def to_dict(self) -> dict[str, Any]:
        """Return the `dtree/1` document."""
        return to_document(self.model)

    def to_json(self) -> str:
        """Return the `dtree/1` document as text."""
        return to_json(self.model)

    def to_textbook(self) -> Any:
        """Return the nested dicts of courses and books."""
        return to_textbook(self.model)

    def export(
        self,
        to: str = "python",
        *,
        proba: bool = False,
        unseen: Unseen = "error",
        dialect: str | None = None,
        name: str | None = None,
        path: PathLike | None = None,
    ) -> str:
        """Return source text. Some languages take names from the `path` that it is meant for."""
        if to in outputs.DATA_FORMS:
            return self.to_json() if to == "json" else to_textbook_json(self.model)
        from dtree_export.codegen.generate import generate

        return generate(
            self.model, to, proba=proba, unseen=unseen, dialect=dialect, name=name, path=path
        )

    def is_current(self, path: PathLike, to: str | None = None, **options: Any) -> bool:
        """Tell whether a file holds just what `export` gives for it with these options."""
        form = outputs.form_of(path, to)
        if form in outputs.PICTURES:
            raise OptionError(f"{path} is a picture. Only code and JSON can be checked.")
        return outputs.holds(path, self.export(form, path=path, **options))

    def show(self, *, rules: bool = False, depth: int | None = None, colour: bool = False) -> str:
        """Return the tree as text, or one merged rule for each leaf."""
        from dtree_export.review.text import show

        return show(self.model, rules=rules, depth=depth, colour=colour)

    def plot(
        self, *, depth: int | None = None, row: Row | None = None, font: str | None = None
    ) -> Figure:
        """Draw the tree, with the path of `row` highlighted."""
        from dtree_export.review.pictures import figure

        return figure(self.model, depth=depth, row=row, font=font)

    def save(
        self,
        *paths: PathLike,
        to: str | None = None,
        force: bool = False,
        proba: bool = False,
        unseen: Unseen = "error",
        dialect: str | None = None,
        name: str | None = None,
        depth: int | None = None,
        row: Row | None = None,
        font: str | None = None,
    ) -> None:
        """Write what each suffix names: JSON, code or a picture. All are written, or none."""
        if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise OptionError('Name each file to save, as in save("tree.json", "predict.py").')
        contents = {}
        for path in paths:
            form = outputs.form_of(path, to)
            outputs.check_output(path, form, force=force, features=self.features)
            if form in outputs.PICTURES:
                from dtree_export.review.pictures import render

                contents[path] = render(self.model, form, depth=depth, row=row, font=font)
            else:
                contents[path] = self.export(
                    form, proba=proba, unseen=unseen, dialect=dialect, name=name, path=path
                ).encode()
        files.write_all(contents)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling the nodes themselves would overflow the stack on a deep tree.
        return _unpickled, (self.to_json(), self.summary, self.trace)

    def __str__(self) -> str:
        return self.show()

    def __repr__(self) -> str:
        return f"<Tree for {self.model.target.name!r}: {self.leaves} leaves, depth {self.depth}>"

    def _repr_svg_(self) -> str:
        from dtree_export.review.pictures import render

        return render(self.model, "svg").decode()


def _unpickled(text: str, summary: str, trace: str) -> Tree:
    return Tree(load_bytes(text.encode(), "The pickle"), summary, trace)


def _checked(options: TableOptions) -> TableOptions:
    check_options(options)
    return options


def train(
    data: Any,
    *,
    algorithm: Algorithm = "auto",
    task: Task | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    min_leaf: int | None = None,
    prune: Pruner | None = None,
    weight: str | int | None = None,
    class_weight: ClassWeight | None = None,
    cv: int | None = None,
    trace: bool = False,
    progress: Callable[[float], None] | None = None,
    **options: Unpack[TableOptions],
) -> Tree:
    """Train on a file, a pandas or polars frame, or a list of rows or dicts.

    `progress` is called now and then with the share of the work that is done.
    """
    from dtree_export.tables.read import read_table
    from dtree_export.training.fit import fit

    training = TrainingOptions(
        algorithm, task, max_depth, max_leaves, min_leaf, prune, weight, class_weight, cv, trace
    )
    return Tree(*fit(read_table(data, _checked(options), weight), training, progress))


def load(source: PathLike | Mapping[Any, Any]) -> Tree:
    """Load a `dtree/1` document or a textbook tree, from a file, a dict or JSON text."""
    if not isinstance(source, str | os.PathLike):
        return Tree(load_data(source, "The dict"))
    if isinstance(source, str) and source.lstrip().startswith("{") and not os.path.lexists(source):
        return Tree(load_bytes(source.encode(), "The text"))
    content = files.read_bytes(source, MAX_FILE_BYTES + 1)
    return Tree(load_bytes(content, files.display_name(source)))


def validate(source: PathLike | Mapping[Any, Any]) -> list[Fault]:
    """Return a document's faults, each with its JSON path. A valid tree has none."""
    try:
        load(source)
    except InvalidTreeError as error:
        return list(error.faults)
    return []


def schema() -> str:
    """Return the JSON Schema of `dtree/1`, as text."""
    return schema_text()


def from_sklearn(
    fitted: Any, *, names: Sequence[str] | None = None, target: str = "target"
) -> Tree:
    """Convert a fitted scikit-learn tree, or a pipeline that ends in one, over its raw columns."""
    from dtree_export.interop.from_sklearn import convert

    return Tree(convert(fitted, names, target))


def entropy(labels: Iterable[Any]) -> float:
    """Return the entropy of some labels, in bits."""
    from dtree_export.training.worked import impurity_of

    return impurity_of(labels, "entropy")


def gini(labels: Iterable[Any]) -> float:
    """Return the Gini impurity of some labels."""
    from dtree_export.training.worked import impurity_of

    return impurity_of(labels, "gini")


def split_scores(
    data: Any,
    *,
    algorithm: Algorithm = "id3",
    task: Task | None = None,
    **options: Unpack[TableOptions],
) -> dict[str, float]:
    """Return each feature's score at the root, as `trace` gives it. By default, its gain."""
    from dtree_export.tables.read import read_table
    from dtree_export.training.fit import root_scores

    return root_scores(read_table(data, _checked(options)), TrainingOptions(algorithm, task))
