import random

import pytest

import dtree_export as dt
from dtree_export.model.interpreter import choose
from dtree_export.model.value_sets import contains, intersection, union
from tests.random_trees import random_document, random_row
from tests.support import loans


@pytest.mark.parametrize("seed", range(60))
def test_a_split_s_sets_part_the_values_as_the_interpreter_does(seed):
    rng = random.Random(seed)
    document = random_document(rng, depth=3)
    model = dt.load(document).model
    rows = [random_row(rng, document, unseen=0.2) for _ in range(30)]
    for split in model.splits:
        feature = model.by_name[split.feature]
        sets = [*split.partition(feature), split.remainder(feature)]
        rival = rng.choice([x for x in model.splits if x.feature == split.feature])
        other = rng.choice(rival.partition(feature))
        for value in (model.rules[feature.name].read(row[feature.name]) for row in rows):
            child = choose(split, value)
            holding = [index for index, each in enumerate(sets) if contains(each, value)]
            assert holding == [len(sets) - 1 if child is None else child]
            assert contains(union(sets), value)
            for each in sets:
                in_both = contains(each, value) and contains(other, value)
                assert contains(intersection(each, other), value) == in_both


def test_nodes_are_numbered_from_1_in_the_order_of_the_file():
    model = dt.load(loans()).model
    own, others = model.root.children
    assert list(map(model.number, (model.root, own, others, *others.children))) == [1, 2, 3, 4, 5]
