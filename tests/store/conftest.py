from dataclasses import replace

import pandas as pd
import pytest

from tests.known_fits import awkward_responses, known_fit


@pytest.fixture
def awkward_fit():
    responses = awkward_responses()
    persons = ("007", "7", "=1+1", "NA", "", " x ", "é\n", *responses.persons[7:])
    covariates = pd.DataFrame({"=group": ["01", None, *["None"] * 58]}, dtype="str")
    return known_fit(replace(responses, persons=persons, covariates=covariates, notes=("A note",)))
