import json
import random

import pytest
from sklearn import metrics

import dtree_export as dt
from dtree_export.support.alignment import width
from tests.support import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore:.*textbook tree")


def echo(labels):
    """A tree that answers with the label at place x."""
    return dt.load({"x": dict(enumerate(labels))})


def test_class_scores_are_scikit_learns():
    rng, labels = random.Random(0), ["ash", "elm", "oak"]
    rows = [[rng.randrange(3), rng.choice([*labels, "new"])] for _ in range(200)]
    with pytest.warns(dt.DtreeWarning, match="'new'"):
        scores = echo(labels).evaluate(rows)
    truth, said = [y for _, y in rows], [labels[x] for x, _ in rows]
    order = [score.label for score in scores.classes]
    assert scores.accuracy == metrics.accuracy_score(truth, said)
    assert scores.baseline == max(map(truth.count, order)) / 200
    assert (
        scores.to_dict()["confusion"]
        == metrics.confusion_matrix(truth, said, labels=order).tolist()
    )
    precision, recall, *_ = metrics.precision_recall_fscore_support(truth, said, labels=order[:3])
    assert [score.precision for score in scores.classes] == [*precision, None]
    assert [score.recall for score in scores.classes] == [*recall, 0]


@pytest.mark.parametrize("scale", [1, 1e200])
def test_regression_scores_are_scikit_learns(scale):
    tree = dt.train([[1, 1.5 * scale], [2, 4.5 * scale]], task="regression", algorithm="cart")
    truth, said = [1, 2.5, 6], [1.5, 1.5, 4.5]
    scores = tree.evaluate([[x, y * scale] for x, y in zip([1, 1, 2], truth, strict=True)])
    assert scores.r2 == pytest.approx(metrics.r2_score(truth, said))
    assert scores.mae / scale == pytest.approx(metrics.mean_absolute_error(truth, said))
    assert scores.rmse / scale == pytest.approx(metrics.root_mean_squared_error(truth, said))
    assert "RMSE" in str(scores)
    assert json.loads(json.dumps(tree.evaluate([[1, 2]]).to_dict()))["r2"] is None


def test_text_lines_up_and_stays_text():
    labels = ["好瓜", "bad\x1b[2J"]
    text = str(echo(labels).evaluate([[0, labels[0]], [1, labels[0]], [1, labels[1]]]))
    head, *tables = text.split("\n\n")
    assert "Accuracy 66.7%, against 66.7% for always answering 好瓜" in head
    assert [len(set(map(width, table.splitlines()))) for table in tables] == [1, 1]
    assert "\x1b" not in text


def test_many_classes_stay_readable():
    labels = [f"class {n}" for n in range(500)]
    scores = echo(labels).evaluate(
        [[n, labels[n - n % 2]] for n in range(500)] + [[7, labels[9]]] * 3
    )
    lines = str(scores).splitlines()
    assert (len(lines) < 80, max(map(len, lines)) < 100, len(scores.confusion)) == (True, True, 500)
    assert lines[
        lines.index("The most frequent mistakes (--json has the whole matrix):") + 2
    ].split() == [
        "class",
        "9",
        "class",
        "7",
        "3",
    ]


@pytest.mark.parametrize(
    ("condition", "ok"),
    [("accuracy>=0.785", True), ("accuracy > 78.5%", False), ("recall>0.3", True), ("r2>0", False)],
)
def test_requirements(condition, ok):
    tree = dt.load(EXAMPLES / "loans.json")
    assert tree.evaluate(EXAMPLES / "loans.csv", require=[condition, "rows>=400"]).ok is ok


def test_an_unmet_requirement_fails_the_command(cli):
    command = ("evaluate", EXAMPLES / "loans.json", EXAMPLES / "loans.csv", "--require")
    cli(*command, "auc>=0.5")
    assert "auc>=0.99 is not met: auc is 0." in cli(*command, "auc>=0.99", status=1).stderr
    assert "in quotes, such as" in cli(*command, "auc", status=2).stderr
