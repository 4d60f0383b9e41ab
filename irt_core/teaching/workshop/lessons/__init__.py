"""The lessons, in the order of teaching."""

from irt_core.teaching.workshop.lessons import (
    curves,
    decision,
    diagnostics,
    groups,
    priors,
    shrinkage,
    wishart,
)

LESSONS = {
    module.LESSON.key: module.LESSON
    for module in (curves, priors, shrinkage, wishart, diagnostics, groups, decision)
}
