"""Parameters in plain words."""

from irt_core.models.response import RESPONSES

_POPULATION = {
    "mu_a": "μa, mean of log discrimination",
    "mu_b": "μb, mean difficulty",
    "tau_a": "τa, SD of log discrimination",
    "tau_b": "τb, SD of difficulty",
    "rho": "ρ, correlation of the two",
}


def noun(parameter: str) -> str:
    """For use inside a sentence: "difficulty"."""
    nouns = (response.noun(parameter) for response in RESPONSES.values())
    return next(filter(None, nouns), parameter)


def title(parameter: str) -> str:
    """For an axis or a heading: "Difficulty (b)"."""
    if noun(parameter) != parameter:
        return f"{noun(parameter).capitalize()} ({parameter})"
    return _POPULATION.get(parameter, parameter.capitalize())
