import numpy as np
import pandas as pd
import pytest

from provstat import InputError
from provstat.inputs.ratings import rating_scores
from provstat.tables import read_table


def scores(*answers):
    return rating_scores(read_table(pd.DataFrame({"id": range(len(answers)), "Q": answers})), "Q")


def test_answers_are_scored_in_the_order_of_their_scale():
    found = scores("Always", "Never", None, "Don't know", "Usually", "Most of the time")
    np.testing.assert_array_equal(found, [3, 1, np.nan, np.nan, 2, 2])


def test_an_answer_on_no_scale_is_refused():
    with pytest.raises(InputError, match="no known scale: 'Purple'"):
        scores("Always", "Never", "Purple")
