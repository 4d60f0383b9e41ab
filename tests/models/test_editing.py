import pytest

from irt_core.errors import InputError
from irt_core.models.editing import with_name, with_number, with_part
from irt_core.models.formulas import latex
from irt_core.models.presets import PRESETS
from irt_core.models.priors import InverseGamma

EDITED = with_number(PRESETS["oh2pl"], "rho", "shape", 4)


def test_an_edited_preset_loses_its_name_until_the_edit_is_undone():
    assert EDITED.name == "oh2pl (edited)"
    assert with_number(EDITED, "rho", "shape", 2).name == "oh2pl"


@pytest.mark.parametrize("name", ["sh2pl", " SH2PL ", "sh2pl (edited)"])
def test_a_presets_name_cannot_be_given_to_another_model(name):
    assert with_name(EDITED, name).name == "sh2pl (edited)"


def test_a_name_of_ones_own_survives_edits():
    assert with_number(with_name(EDITED, "Mine"), "mu_a", "sd", 3).name == "Mine"


def test_a_number_out_of_range_is_refused():
    with pytest.raises(InputError, match="df must be between 2"):
        with_part(PRESETS["sh2pl"], "df", 1)


def test_formulas_follow_the_priors():
    text = latex(with_part(EDITED, "tau_b", InverseGamma(2, 3)))
    assert r"\tau_b^2 &\sim \text{inverse-gamma(2, 3)}" in text
    assert r"\rho &\sim \text{LKJ(4)}" in text
    assert r"a_k &\sim \text{lognormal(0.5, 1)}" in latex(PRESETS["nh2pl2"])
    assert r"\text{inverse-Wishart}\big(3, " in latex(PRESETS["sh2pl"])
