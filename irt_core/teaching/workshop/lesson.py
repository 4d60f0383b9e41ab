"""What a lesson is made of. Its texts are Markdown, and hold nothing of the user's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from irt_core.charts.style import Chart
from irt_core.data.responses import Responses
from irt_core.models.model import Model
from irt_core.posterior.fit import Fit
from irt_core.posterior.sampling import Sampling

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Control:
    """Few levels, so that a class mostly asks for the same fits."""

    name: str
    label: str
    levels: tuple[float, ...]
    default: float


SEED = Control("seed", "Which random sample", tuple(range(1, 11)), 1)


@dataclass(frozen=True)
class Prediction:
    template: str  # with the settings in braces, so that it asks about the experiment to be run
    options: tuple[str, ...]

    def question(self, settings: Settings) -> str:
        return self.template.format(**settings)


@dataclass(frozen=True)
class Guess:
    """A prediction as it stood when its result was first shown. Only that one is judged."""

    option: int
    settings: Settings


@dataclass(frozen=True)
class Quiz:
    question: str
    options: dict[str, str]  # each with what is said to whoever picks it
    right: int


class LessonData(Protocol):
    """A frozen value that makes them, by simulation or from a real file."""

    def run(self) -> Responses: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class LessonFit:
    simulator: LessonData
    model: Model
    sampling: Sampling | None = None


@dataclass(frozen=True)
class LessonResult:
    answer: int  # the prediction that this run bore out
    text: str
    charts: tuple[Chart, ...]


@dataclass(frozen=True)
class Lesson:
    key: str
    title: str
    goal: str
    introduction: str
    prediction: Prediction
    controls: tuple[Control, ...]
    runs: Callable[[Settings], list[LessonFit]]
    outcome: Callable[[Settings, list[Fit]], LessonResult]  # from the runs' fits, in their order
    next_try: str
    check: Quiz
