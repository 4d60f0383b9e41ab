"""What a column's name suggests that it holds."""

import ipaddress
import re
from collections.abc import Iterable, Set
from itertools import islice


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


PERSON = _vocabulary(
    """id person persons subject subj respondent student pupil participant candidate examinee
    learner patient user case pid sid uid idstud cntstuid responseid name firstname lastname
    surname fullname username email row rownames index record"""
)
COUNT = _vocabulary("count counts freq frequency frequencies n obs observed")
WEIGHT = _vocabulary("weight weights w wt gewicht poids peso")  # of a survey, or of a body
# Alone, these name a survey weight; so do the usual endings, as in TOTWGT, W_FSTUWT and pspwght.
_SURVEY_WEIGHT = re.compile(
    r"(?!body|birth|over|under)[a-z]*(wgt|wght)[a-z]*|weighting|gewichtung|ponderation|pondération"
    r"|(p|d|an|s)weights?|wt(final|fin|ssall|ssps|mec|int)|ipw"
    r"|(f?stu|fstur|fsch|sen|spf|orig|per|p|s|sr|rep|hh|fin|fnl|final|samp|sample|survey|svy|pop"
    r"|design|base|person|student)(wt|weights?)"
)
_OF_SURVEY = _vocabulary(
    """survey svy sample sampling samp design population pop poststrat stratification raking raked
    calibrated calibration probability expansion analysis senate house replicate nonresponse
    household"""
)
PLAIN_WEIGHT = WEIGHT | _vocabulary("final base person student pupil respondent case total")
_OF_BODY = _vocabulary("kg kgs kilo kilos kilograms lb lbs pounds g grams body birth gain loss")
ITEM_COLUMN = _vocabulary("item items question variable task itemname questionname")
ANSWER = _vocabulary("response responses resp answer answers ans raw choice option stu")
SCORE = _vocabulary("score scores scored correct points point pts mark marks credit")
RESPONSE_COLUMN = SCORE | _vocabulary("response responses resp answer value result y rating")
TOTAL = _vocabulary("total score grade points sum mark marks punktzahl puntuación")
# What the name of an item starts with.
ITEM = _vocabulary(
    """q i it item question task problem exercise essay open cr oe frq mc mcq writing aufgabe frage
    pregunta vraag"""
)
_PERSONAL = _vocabulary(
    """name names firstname lastname surname fullname forename username login email mail phone
    telephone mobile address ip ipaddr ipaddress latitude longitude vorname nachname nom prénom
    courriel nombre nombres apellido apellidos correo nome cognome naam voornaam achternaam"""
)
COVARIATE = WEIGHT | _vocabulary(
    """sex gender female male girl boy woman man women men geschlecht sexe sexo genero itsex
        age grade year cohort birth dob race ethnicity ethnic minority white black hispanic asian
        migra migrant migration immig immigrant native foreign language lang ell esl lep iep sped
        frl frpl lunch disability ses escs hisei income education educ married employed urban rural
        country cnt region state district city site centre center school schule class classroom
        teacher cluster stratum track private public group grp gruppe focal reference treatment
        treat treated control condition arm intervention booklet form version wave session
        occasion mode cov covariate dummy flag consent complete completed finished valid
        excluded attended absent retake total sum score raw mean average percent pct theta
        ability pass passed fail failed date time timestamp duration rt comment comments note
        notes remark remarks feedback subtotal"""
)
NOT_ITEM = PERSON | COUNT | COVARIATE | ITEM_COLUMN
# Words that change nothing in a name such as "is_female" or "Student no.".
_FILLER = _vocabulary(
    "is has id no nr num number code name first last full of the status sample survey"
)
_OF_PERSON = _vocabulary("e adresse de famille recipient given family middle preferred display and")
_YOUR = r"\byour (\w+ )?(name|e-?mail|phone|address)\b(?!.{30})"
_EMAIL = re.compile(r"\w@[\w-]+\.\w")


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def is_named(name: str, vocabulary: Set[str]) -> bool:
    """The whole name says so: "Student ID" and "studentid" name a person, "student_3" does not."""
    parts = words(name)
    telling = [word for word in parts if word not in _FILLER] or parts[-1:]
    return bool(telling) and all(
        word in vocabulary or word.removesuffix("id") in vocabulary for word in telling
    )


def may_be_weight(name: str) -> bool:
    """Whether the name allows for a survey weight. "w" does only alone: w1 is a wave or an item."""
    parts = words(name)
    said = parts == ["w"] or any(x in WEIGHT - {"w"} or _SURVEY_WEIGHT.fullmatch(x) for x in parts)
    return said and _OF_BODY.isdisjoint(parts) and len(parts) <= 4


def is_survey_weight(name: str) -> bool:
    """Whether the name leaves no doubt."""
    parts = words(name)
    said = not _OF_SURVEY.isdisjoint(parts) or any(map(_SURVEY_WEIGHT.fullmatch, parts))
    return said and may_be_weight(name)


def stem(name: str) -> str:
    """What the names of a family of items share: "item" in item1, item2, item3."""
    first = next(iter(words(name)), "")
    return "" if first.isdigit() else first


def is_personal(name: str, texts: Iterable[str]) -> bool:
    """Whether a column holds persons' names or addresses, by its name or its first texts."""
    name = name.rstrip("0123456789")
    parts = set(words(name))
    # In a sentence, only "your name" asks for one: "Name the capital" does not.
    asks = is_named(name, _PERSONAL | PERSON | _OF_PERSON) or re.search(_YOUR, name.casefold())
    if parts & _PERSONAL and (asks or parts <= _PERSONAL | _FILLER):
        return True
    return any(_EMAIL.search(text[:200]) or _is_ip(text) for text in islice(texts, 50))


def is_about_person(question: str) -> bool:
    """Such as "Class", "What is your age?" or "How old are you?"."""
    asks = re.search(r"(?i)\byour (\w+ )?(age|gender|sex|class|school|grade|major|id)\b", question)
    asks = asks or re.search(r"(?i)how old are you", question)
    return bool(asks) or is_named(question, NOT_ITEM) or is_survey_weight(question)


def _is_ip(text: str) -> bool:
    try:
        return bool(ipaddress.ip_address(text))
    except ValueError:
        return False


def is_numbered(name: str) -> bool:
    return any(character.isdigit() for character in name)
