"""Each option is declared once, and reaches the API, the command and the estimators."""

import inspect
import pydoc
import re
import typing

import pytest

import dtree_export as dt
from dtree_export.sklearn import TreeClassifier, TreeRegressor
from tests.support import EXAMPLES, loans

FUNCTIONS = [getattr(dt, name) for name in dt.__all__ if inspect.isfunction(getattr(dt, name))]
METHODS = [
    member
    for owner in (dt.Tree, TreeClassifier, TreeRegressor)
    for name, member in vars(owner).items()
    if inspect.isfunction(member) and not re.match("_|set_", name)
]


@pytest.mark.parametrize(
    "public", [*FUNCTIONS, *METHODS, TreeClassifier, TreeRegressor], ids=lambda x: x.__qualname__
)
def test_help_documents_each_parameter(public):
    shown = pydoc.render_doc(public)
    assert public.__doc__
    for name, parameter in inspect.signature(public).parameters.items():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert name == "self" or re.search(rf"(?m)^[ |]+{name}: \S", shown), name


def test_tables_results_and_errors_have_types_that_can_be_named():
    tree = dt.load(loans())
    assert typing.get_type_hints(dt.train)["data"] == dt.TableLike
    assert isinstance(tree.evaluate(EXAMPLES / "loans.csv"), dt.Evaluation)
    assert isinstance(tree.diff(tree), dt.Diff)
    assert isinstance(tree.explain(["own", 1]), dt.Explanation)
    assert all(getattr(dt, name) for name in dt.__all__)
    with pytest.raises(dt.UnseenValueError):
        tree.classify(["boat", 1])


@pytest.mark.parametrize(
    "bad",
    [
        {"unseen": "skip"},
        {"dialect": "oracle"},
        {"name": "a b"},
        {"proba": "no"},
        {"depth": -1},
        {"font": "No Such Font"},
        {"row": {"home": "own"}},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["tree.json", "tree.sql", "tree.py", "tree.dot"])
def test_a_bad_value_is_refused_where_the_output_would_not_use_it(bad, name, tmp_path):
    with pytest.raises(dt.DtreeError):
        dt.load(loans()).save(tmp_path / name, **bad)
    assert not list(tmp_path.iterdir())


def test_a_command_checks_its_options_before_it_reads_anything(cli):
    assert "--name must be" in cli("train", "absent.csv", "--name", "a b", status=2).stderr
    assert "--decimal must be" in cli("diff", "a", "b", "--decimal", "x", status=2).stderr


def test_python_hears_of_the_keyword_and_a_command_of_the_flag(cli):
    with pytest.raises(dt.OptionError, match=r"^max_leaves= must be a whole number of 1 or more"):
        dt.train(EXAMPLES / "loans.csv", max_leaves=0)
    done = cli("train", EXAMPLES / "loans.csv", "--max-leaves", 0, status=2)
    assert "--max-leaves must be a whole number of 1 or more" in done.stderr
