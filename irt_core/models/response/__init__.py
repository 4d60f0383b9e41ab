"""Response models. Each is one class here and one function in stan/functions/response/."""

from irt_core.models.priors import Beta
from irt_core.models.response.dichotomous import Dichotomous
from irt_core.models.response.four_parameter import FourParameter
from irt_core.models.response.rated import Graded, PartialCredit
from irt_core.models.response.rating_scale import RatingScale
from irt_core.models.response.skew_normal_link import SkewNormalLink

ResponseModel = Dichotomous | FourParameter | SkewNormalLink | PartialCredit | RatingScale | Graded

# Each is a model's name too, and is offered by the simulator, by plans and on the pages.
RESPONSES: dict[str, ResponseModel] = {
    "1pl": Dichotomous(common_slope=True),
    "2pl": Dichotomous(),
    "3pl": Dichotomous(guessing=Beta()),
    "4pl": FourParameter(),
    "1pl-probit": Dichotomous(common_slope=True, link="probit"),
    "2pl-probit": Dichotomous(link="probit"),
    "3pl-probit": Dichotomous(link="probit", guessing=Beta()),
    "2pl-cloglog": Dichotomous(link="cloglog"),
    "2pl-skew-normal": SkewNormalLink(),
    "rsm": RatingScale(),
    "pcm": PartialCredit(common_slope=True),
    "gpcm": PartialCredit(),
    "graded": Graded(),
}
