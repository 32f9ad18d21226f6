"""The Python API. Each call imports only what it uses, so that small jobs start at once."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from dtree_export import outputs
from dtree_export.codegen.options import CodeOptions, DialectOptions
from dtree_export.diff.options import DiffOptions
from dtree_export.errors import Fault, InvalidTreeError, OptionError, check_choice, option
from dtree_export.evaluate.options import EvaluationOptions, WeightOptions
from dtree_export.formats.dtree.document import to_document
from dtree_export.formats.dtree.printer import to_json
from dtree_export.formats.dtree.schema import schema_text
from dtree_export.formats.load import load_bytes, load_source
from dtree_export.formats.textbook.writer import to_textbook, to_textbook_json
from dtree_export.model import interpreter
from dtree_export.model.columns import Value
from dtree_export.model.interpreter import Row, Unseen
from dtree_export.model.tree import Model
from dtree_export.outputs import ReplaceOptions
from dtree_export.predict.options import OutputOptions
from dtree_export.render.options import PictureOptions, TextOptions
from dtree_export.spark import SparkFrame, is_spark_frame
from dtree_export.support import files
from dtree_export.support.files import PathLike
from dtree_export.support.options import checked, only, takes
from dtree_export.tables.options import NameOptions, TableLike, TableOptions
from dtree_export.training.options import AlgorithmName, TaskName, TrainingOptions
from dtree_export.training.renew.options import RefitOptions
from dtree_export.training.report.result import Report

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from dtree_export.diff.report import Diff
    from dtree_export.evaluate.evaluation import Evaluation
    from dtree_export.evaluate.evidence import Evidence
    from dtree_export.predict.explain import Explanation
    from dtree_export.training.sampling.train import Read
    from dtree_export.verify.verdict import Verdict


class _TrainOptions(TrainingOptions, TableOptions):
    pass


class _RefitOptions(RefitOptions, TableOptions):
    pass


class _WriteOptions(OutputOptions, ReplaceOptions, TableOptions):
    pass


class _EvaluateOptions(EvaluationOptions, TableOptions):
    pass


class _DiffOptions(DiffOptions, TableOptions):
    pass


class _VerifyOptions(DialectOptions, TableOptions):
    pass


class _SaveOptions(ReplaceOptions, CodeOptions, PictureOptions, WeightOptions, TableOptions):
    pass


@dataclass(frozen=True, repr=False)
class Tree:
    """A decision tree. Get one from `train`, `load` or `from_sklearn`.

    Args:
        model: The nodes and the columns. Its classes may change between releases.
        report: What training said of it. It is not saved.
    """

    model: Model
    report: Report = field(default=Report(), compare=False)

    @property
    def summary(self) -> str:
        """What training did and found."""
        summary = self.report.summary
        return summary() if callable(summary) else summary

    @property
    def trace(self) -> str:
        """Training's calculations, if it had `trace=True`."""
        return self.report.trace

    @property
    def sizes(self) -> str:
        """The cross-validated score of each size of tree, if training had `sizes=True`."""
        return self.report.sizes

    @property
    def evaluation(self) -> Evaluation | None:
        """The scores on the rows of `holdout=` or else on the folds, if training had either."""
        return self.report.evaluation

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
        """The number of leaves."""
        return self.model.leaves

    @property
    def depth(self) -> int:
        """The most splits between the root and a leaf."""
        return self.model.depth

    def classify(self, row: Row, unseen: Unseen = "auto") -> Value:
        """Answer for one row.

        Args:
            row: A mapping by name, or a sequence in the order of `features`.
            unseen: On a category that the tree has not seen: "error", "fallback" to answer
                anyway, or "auto" to answer only if the feature is open.
        """
        return interpreter.classify(self.model, row, unseen)

    @overload
    def predict(
        self, data: SparkFrame, unseen: Unseen = ..., **options: Unpack[TableOptions]
    ) -> Any: ...

    @overload
    def predict(
        self, data: TableLike, unseen: Unseen = ..., **options: Unpack[TableOptions]
    ) -> list[Value]: ...

    @takes(TableOptions)
    def predict(
        self, data: TableLike, unseen: Unseen = "fallback", **options: Unpack[TableOptions]
    ) -> Any:
        """Answer for each row of a table.

        Args:
            data: A file, a frame, an array, or a list of rows or dicts. A PySpark DataFrame
                comes back with the answers as further columns.
            unseen: As for `classify`.
        """
        if is_spark_frame(data):
            from dtree_export.spark.answers import with_answers

            return with_answers(self.model, data, "prediction", unseen, options)
        from dtree_export.predict.batch import predict

        return predict(self.model, data, unseen, options)

    @overload
    def predict_proba(
        self, data: SparkFrame, unseen: Unseen = ..., **options: Unpack[TableOptions]
    ) -> Any: ...

    @overload
    def predict_proba(
        self, data: TableLike, unseen: Unseen = ..., **options: Unpack[TableOptions]
    ) -> NDArray[np.float64]: ...

    @takes(TableOptions)
    def predict_proba(
        self, data: TableLike, unseen: Unseen = "fallback", **options: Unpack[TableOptions]
    ) -> Any:
        """Return each row's probabilities, as an array of shape (rows, classes).

        Args:
            data: A table, as for `predict`.
            unseen: As for `classify`.
        """
        if is_spark_frame(data):
            from dtree_export.spark.answers import with_answers

            return with_answers(self.model, data, "proba", unseen, options)
        from dtree_export.predict.batch import predict_proba

        return predict_proba(self.model, data, unseen, options)

    @overload
    def apply(
        self, data: SparkFrame, unseen: Unseen = ..., **options: Unpack[TableOptions]
    ) -> Any: ...

    @overload
    def apply(
        self, data: TableLike, unseen: Unseen = ..., **options: Unpack[TableOptions]
    ) -> NDArray[np.intp]: ...

    @takes(TableOptions)
    def apply(
        self, data: TableLike, unseen: Unseen = "fallback", **options: Unpack[TableOptions]
    ) -> Any:
        """Return the number of the node that answers for each row, as the views show it.

        Args:
            data: A table, as for `predict`.
            unseen: As for `classify`.
        """
        if is_spark_frame(data):
            from dtree_export.spark.answers import with_answers

            return with_answers(self.model, data, "leaf", unseen, options)
        from dtree_export.predict.batch import stops_of

        return stops_of(self.model, data, unseen, options) + 1

    @takes(_WriteOptions)
    def write_predictions(
        self,
        data: TableLike,
        output: PathLike | None = None,
        *,
        unseen: Unseen = "fallback",
        **options: Unpack[_WriteOptions],
    ) -> None:
        """Stream each row of a table, with its prediction.

        Args:
            data: A table, as for `predict`.
            output: A .csv, .jsonl, .parquet or .xlsx file. Default: CSV to standard output.
            unseen: As for `classify`.
        """
        from dtree_export.predict.output import write_predictions

        if output is not None and outputs.is_workbook(output):
            # A workbook may hold other sheets, and much work.
            inputs = [data] if isinstance(data, str | os.PathLike) else []
            outputs.check_output(output, outputs.WORKBOOK, force=options["force"], inputs=inputs)
        wanted, table = only(OutputOptions, options), only(TableOptions, options)
        write_predictions(self.model, data, output, unseen=unseen, wanted=wanted, options=table)

    @takes(TableOptions)
    def explain(
        self, data: Row | TableLike, unseen: Unseen | None = None, **options: Unpack[TableOptions]
    ) -> Explanation | list[Explanation]:
        """Give the conditions behind one row's answer, or a list of them for a table.

        Args:
            data: A row, as for `classify`, or a table, as for `predict`.
            unseen: As for `classify`. Default: that of `classify` or of `predict`.
        """
        from dtree_export.predict.explain import explain

        return explain(self.model, data, unseen, options)

    @takes(_EvaluateOptions)
    def evaluate(
        self, data: TableLike, unseen: Unseen = "fallback", **options: Unpack[_EvaluateOptions]
    ) -> Evaluation:
        """Score the tree on a table.

        Args:
            data: A table that has the true answers.
            unseen: As for `classify`.
        """
        from dtree_export.evaluate.table import evaluate

        wanted, table = only(EvaluationOptions, options), only(TableOptions, options)
        if is_spark_frame(data):
            from dtree_export.spark.sums import routed_rows

            return evaluate(self.model, data, unseen, wanted, table, routed_rows)
        return evaluate(self.model, data, unseen, wanted, table)

    @takes(_DiffOptions)
    def diff(
        self, new: Tree | PathLike, data: TableLike | None = None, **options: Unpack[_DiffOptions]
    ) -> Diff:
        """Work out where another tree answers differently from this one.

        Args:
            new: The other tree, or its file.
            data: A table: count its rows that change, and score both trees on it.
        """
        from dtree_export.diff.compare import diff

        new = new if isinstance(new, Tree) else load(new)
        return diff(
            self.model, new.model, data, only(DiffOptions, options), only(TableOptions, options)
        )

    @takes(_VerifyOptions)
    def verify(
        self, code: PathLike, data: TableLike | None = None, **options: Unpack[_VerifyOptions]
    ) -> Verdict:
        """Run a generated file with its real toolchain, and compare it with the interpreter.

        Args:
            code: A file that `save` or `export` made.
            data: A table whose rows are tried too.
        """
        from dtree_export.verify.verdict import verify

        return verify(self.model, code, data, options.get("dialect"), only(TableOptions, options))

    @takes(_RefitOptions)
    def refit(self, data: TableLike, **options: Unpack[_RefitOptions]) -> Tree:
        """Return a tree with these splits, and the counts, labels and probabilities of a table.

        Args:
            data: A table that has the true answers.
        """
        from dtree_export.training.renew.refit import refit

        if is_spark_frame(data):
            from dtree_export.spark.sums import count_rows

            return Tree(*refit(self.model, data, options, count_rows, _reader(data)))
        return Tree(*refit(self.model, data, options))

    def to_dict(self) -> dict[str, Any]:
        """Return the tree's JSON document."""
        return to_document(self.model)

    def to_json(self) -> str:
        """Return the tree's JSON document as text."""
        return to_json(self.model)

    def to_textbook(self) -> Any:
        """Return the nested dicts of courses and books."""
        return to_textbook(self.model)

    @takes(CodeOptions)
    def export(
        self, to: str = "python", *, path: PathLike | None = None, **options: Unpack[CodeOptions]
    ) -> str:
        """Return the tree as source text.

        Args:
            to: python, javascript, typescript, commonjs, browser, c, csharp, java, go, rust, sql,
                pmml, json or dict.
            path: The file that the text is meant for. Java and Go take names from it.
        """
        check_choice("to", to, outputs.TEXT_FORMS)
        if to == outputs.WORKBOOK:
            raise OptionError("A spreadsheet is not text. Save it to a file that ends in .xlsx.")
        if to in outputs.DATA_FORMS:
            outputs.code_options([to], options)
            return self.to_json() if to == "json" else to_textbook_json(self.model)
        from dtree_export.codegen.generate import generate

        return generate(self.model, to, options, path)

    @takes(CodeOptions)
    def is_current(
        self, path: PathLike, to: str | None = None, **options: Unpack[CodeOptions]
    ) -> bool:
        """Tell whether a file holds just what `export` gives for it.

        With no options, it takes those in the file's own header.

        Args:
            path: A file of code or JSON.
            to: As for `export`. Default: what the suffix names.
        """
        form, options = outputs.as_recorded(path, to, options)
        if form in outputs.PICTURES:
            raise OptionError(f"{path} is a picture. Only code and JSON can be checked.")
        return outputs.holds(path, self._content(form, path, options), form)

    def _content(self, form: str, path: PathLike, options: CodeOptions) -> bytes:
        if form != outputs.WORKBOOK:
            return self.export(form, path=path, **options).encode()
        from dtree_export.codegen.targets.xlsx_book import workbook

        return workbook(self.model, options)

    @takes(TextOptions)
    def show(self, *, colour: bool = False, **options: Unpack[TextOptions]) -> str:
        """Return the tree as text.

        Args:
            colour: Add a terminal's colours.
        """
        from dtree_export.render.text.show import show

        return show(self.model, colour=colour, **options)

    @takes(PictureOptions)
    def plot(self, *, row: Row | None = None, **options: Unpack[PictureOptions]) -> Figure:
        """Draw the tree as a matplotlib figure.

        Args:
            row: A row whose path is marked.
        """
        from dtree_export.render.pictures import figure

        return figure(self.model, row=row, **options)

    @takes(_SaveOptions)
    def save(
        self,
        *paths: PathLike,
        to: str | None = None,
        row: Row | None = None,
        data: TableLike | None = None,
        **options: Unpack[_SaveOptions],
    ) -> None:
        """Write the tree as JSON, code or pictures. All the files are written, or none.

        Args:
            paths: The files. Each one's suffix names what it gets.
            to: As for `export`, where a suffix does not tell.
            row: A row whose path is marked in the pictures.
            data: A table with the true answers, for a page's evidence. Default: the rows of
                `holdout=`, if training had it.
        """
        if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise OptionError('Name each file to save, as in save("tree.json", "predict.py").')
        if row is not None:
            interpreter.check_row(self.model, row, "fallback")
        forms = [outputs.form_of(path, to) for path in paths]
        evidence = self._evidence(data, "html" in forms, options)
        code = outputs.code_options(forms, only(CodeOptions, options))
        contents = {}
        for path, form in zip(paths, forms, strict=True):
            outputs.check_output(path, form, force=options["force"], tree=self.model)
            if form in outputs.PICTURES:
                from dtree_export.render.pictures import render

                picture = only(PictureOptions, options)
                contents[path] = render(self.model, form, row=row, evidence=evidence, **picture)
            else:
                contents[path] = self._content(form, path, code[form])
        files.write_all(contents)

    def _evidence(
        self, data: TableLike | None, has_page: bool, options: _SaveOptions
    ) -> Evidence | None:
        table = only(TableOptions, options)
        if data is None:
            if given := [*table, *only(WeightOptions, options)]:
                raise OptionError(f"{option(given[0])} is about a table. Add {option('data')}.")
            return self.report.made_evidence() if has_page else None
        if not has_page:
            raise OptionError(f"{option('data')} is for a page. Name a file that ends in .html.")
        from dtree_export.evaluate.table import table_evidence

        return table_evidence(self.model, data, options.get("weight"), table)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling the nodes themselves would overflow the stack on a deep tree.
        report = self.report._replace(summary=self.summary, evidence=self.report.made_evidence())
        return _unpickled, (self.to_json(), report)

    def __str__(self) -> str:
        return self.show()

    def __repr__(self) -> str:
        return f"<Tree for {self.model.target.name!r}: {self.leaves} leaves, depth {self.depth}>"

    def _repr_svg_(self) -> str:
        from dtree_export.render.pictures import render

        return render(self.model, "svg").decode()


def _unpickled(text: str, report: Report) -> Tree:
    return Tree(load_bytes(text.encode(), "The pickle"), report)


@takes(_TrainOptions)
def train(
    data: TableLike,
    *,
    from_: Tree | PathLike | Mapping[Any, Any] | None = None,
    progress: Callable[[float], None] | None = None,
    **options: Unpack[_TrainOptions],
) -> Tree:
    """Train a tree on a table.

    Args:
        data: A file, a pandas, polars or PySpark frame, a 2-D array, or a list of rows or dicts.
        from_: A tree or its file. Reuse its options, and keep each split unless one is clearly
            better.
        progress: Called now and then with the share of the work that is done.
    """
    if from_ is not None:
        from dtree_export.training.renew.retrain import retrain

        old = from_ if isinstance(from_, Tree) else load(from_)
        return Tree(*retrain(old.model, data, options, progress, _reader(data)))
    from dtree_export.training.sampling.train import train

    return Tree(*train(data, options, progress, _reader(data)))


def _reader(data: TableLike) -> Read:
    """Return what reads the rows to train on."""
    if is_spark_frame(data):
        from dtree_export.spark import sample

        return sample.read_rows
    from dtree_export.training.sampling.train import read_rows

    return read_rows


@takes(NameOptions)
def load(source: PathLike | Mapping[Any, Any], **options: Unpack[NameOptions]) -> Tree:
    """Load a saved tree, a PMML one or a textbook one.

    Args:
        source: A file, a dict or JSON text.
    """
    return Tree(load_source(source, options.get("names")))


@takes(NameOptions)
def validate(source: PathLike | Mapping[Any, Any], **options: Unpack[NameOptions]) -> list[Fault]:
    """Return a document's faults, each with its JSON path. A valid tree has none.

    Args:
        source: As for `load`.
    """
    try:
        load(source, **options)
    except InvalidTreeError as error:
        return list(error.faults)
    return []


def schema() -> str:
    """Return the JSON Schema of a tree's document, as text."""
    return schema_text()


def from_sklearn(
    fitted: Any,
    *,
    names: Sequence[str] | None = None,
    target: str | None = None,
    dtype: Literal["float64", "float32"] = "float64",
) -> Tree:
    """Convert a scikit-learn tree into one that splits on the raw columns.

    Args:
        fitted: A fitted tree, or a pipeline or search that ends in one.
        names: The columns' names. Default: those that it was fitted on, or col1, col2, …
        target: The name of what it predicts. Default: "target", or the one that our own
            estimator has.
        dtype: The type of the numbers that the pipeline is given, in which its scalers work.
    """
    from dtree_export.formats.sklearn.convert import convert

    return Tree(convert(fitted, names, target, dtype))


def entropy(labels: Iterable[Any]) -> float:
    """Return the entropy of some labels, in bits.

    Args:
        labels: One for each row. Missing ones are left out.
    """
    from dtree_export.training.report.trace import impurity_of
    from dtree_export.training.split.criterion import Entropy

    return impurity_of(labels, Entropy)


def gini(labels: Iterable[Any]) -> float:
    """Return the Gini impurity of some labels.

    Args:
        labels: One for each row. Missing ones are left out.
    """
    from dtree_export.training.report.trace import impurity_of
    from dtree_export.training.split.criterion import Gini

    return impurity_of(labels, Gini)


@takes(TableOptions)
def split_scores(
    data: TableLike,
    *,
    algorithm: AlgorithmName = "id3",
    task: TaskName | None = None,
    **options: Unpack[TableOptions],
) -> dict[str, float]:
    """Return each feature's score at the root, as `trace` gives it.

    Args:
        data: A table, as for `train`.
        algorithm: Whose score to give. That of id3 is the information gain.
        task: As for `train`.
    """
    from dtree_export.tables.read import read_table
    from dtree_export.training.fit import root_scores

    training = checked(TrainingOptions, {"algorithm": algorithm, "task": task})
    return root_scores(read_table(data, options), training)
