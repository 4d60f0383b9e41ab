"""Response models. Each is one class here and one function in stan/functions/response/."""

from irt_core.models.priors import Beta
from irt_core.models.response.dichotomous import Dichotomous
from irt_core.models.response.multidimensional import Multidimensional
from irt_core.models.response.rated import Graded, PartialCredit

ResponseModel = Dichotomous | PartialCredit | Graded | Multidimensional

# The names that the simulator, plans and pages offer.
RESPONSES: dict[str, ResponseModel] = {
    "1pl": Dichotomous(common_slope=True),
    "2pl": Dichotomous(),
    "3pl": Dichotomous(guessing=Beta()),
    "1pl-probit": Dichotomous(common_slope=True, link="probit"),
    "2pl-probit": Dichotomous(link="probit"),
    "3pl-probit": Dichotomous(link="probit", guessing=Beta()),
    "pcm": PartialCredit(common_slope=True),
    "gpcm": PartialCredit(),
    "graded": Graded(),
    "m2pl": Multidimensional(),
    "m3pl": Multidimensional(guessing=Beta()),
}
