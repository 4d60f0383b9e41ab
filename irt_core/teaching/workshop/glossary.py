"""The workshop's terms. A lesson shows the meaning of each one that it uses."""

import re

# Term: how it shows in a text, and what it means.
_TERMS = {
    "Item": (r"items?", "One question or task of a test."),
    "Ability": (r"abilit(y|ies)", "What the test measures. 0 is average, and most lie within ±2."),
    "Item curve": (r"curves?", "The chance of a right answer, at each ability."),
    "Difficulty": (r"difficult(y|ies)", "The ability at which half of people get an item right."),
    "Discrimination": (
        r"discriminations?",
        "How sharply an item tells stronger people from weaker ones. About 1 is usual.",
    ),
    "Prior": (r"priors?", "The values that a model finds plausible before it sees the answers."),
    "Posterior": (r"posteriors?", "The values that are still plausible once the answers are in."),
    "Usual software": (
        r"usual software",
        "Maximum likelihood, as most IRT programs use: the answers alone decide, with no prior.",
    ),
    "Fixed prior": (r"fixed prior", "One sensible prior for every item, chosen beforehand."),
    "Pooling": (
        r"pool(ing|ed|s)",
        "Letting items learn from each other: their prior is estimated from the whole test.",
    ),
    "Shrinkage": (r"shrink(age|s)?", "The pull of an estimate toward the other items' average."),
    "Spread": (r"spread", "How much values differ from each other, as a standard deviation (SD)."),
    "Inverse-Wishart": (
        r"inverse-Wishart",
        "The classic prior for spreads and their correlation, all in one piece.",
    ),
    "LKJ": (r"LKJ", "A prior for the correlation alone. Each spread then gets a prior of its own."),
    "Draw": (r"draws?", "One plausible set of values. A fit is thousands of them."),
    "Chain": (r"chains?", "One series of draws, from a random start of its own."),
    "R-hat": (r"R-hat", "Compares the chains with each other. Under 1.01, they agree."),
    "ESS": (r"ESS", "Effective sample size: how many independent draws a fit is worth."),
    "Divergence": (r"divergences?", "A draw at which the sampler stumbled. There should be none."),
    "DIF": (
        r"DIF",
        "Differential item functioning: an item is harder for one group at the same ability.",
    ),
    "Pilot": (r"pilots?", "A trial of a test on a small sample, to learn how its items work."),
    "Pass mark": (r"pass marks?", "The ability, or the raw score, from which a person passes."),
    "Short form": (r"short forms?", "A few of a test's items, used in place of them all."),
    "HDI": (r"HDIs?", "Highest-density interval: the shortest range with 95% of the posterior."),
    "Median": (r"medians?", "The middle of a posterior, used as the estimate."),
}


def terms_in(text: str) -> dict[str, str]:
    return {
        term: meaning
        for term, (pattern, meaning) in _TERMS.items()
        if re.search(rf"\b({pattern})\b", text, re.IGNORECASE)
    }
