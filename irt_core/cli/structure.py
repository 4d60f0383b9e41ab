"""From the options of `fit` that describe the persons, DIF and an item bank to a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irt_core.data import waves
from irt_core.data.reading.matching import matching
from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.bank_file import read_bank
from irt_core.models.editing import with_dif, with_part, with_population, with_structure
from irt_core.models.latent import Groups, Multilevel, Population, Waves, wave_order
from irt_core.models.latent.shapes import find_shape
from irt_core.models.model import Model
from irt_core.models.structure import columns_used, read_for


@dataclass(frozen=True)
class Structure:
    group: str | None
    reference: str | None
    formula: str | None
    person: str | None
    wave: str | None
    stack_waves: bool
    wave_order: str | None
    covariance: str | None
    abilities: str | None
    dif: str | None
    anchor: tuple[str, ...]
    bank: Path | None
    bank_as_priors: bool
    keep_drifted: bool

    def read(self, data: Path, model: Model, reading: dict[str, Any]) -> Responses:
        model = self._with_columns(model)
        if not self.stack_waves:
            return read_for(model, data, **reading)
        # The columns for person and wave are not in the file yet.
        own = [x for x in columns_used(model) if x.casefold() not in (waves.PERSON, waves.WAVE)]
        covariates = (*reading.get("covariate", ()), *own)
        return waves.stack_waves(data, **reading | {"covariate": covariates})

    def added_to(self, model: Model, responses: Responses) -> Model:
        model = self._with_columns(model)
        if self.anchor:
            anchors = [item for given in self.anchor for item in matching(given, responses.items)]
            model = with_part(model, "dif.anchors", tuple(dict.fromkeys(anchors)))
        if self.bank:
            model = with_structure(
                model, bank=read_bank(self.bank, model.response, responses.items)
            )
        if self.keep_drifted:
            model = with_part(model, "bank.keep_drifted", True)
        return with_part(model, "bank.fixed", False) if self.bank_as_priors else model

    def _with_columns(self, model: Model) -> Model:
        _need(bool(self.person) == bool(self.wave), "--person and --wave go together.")
        given: list[Population] = [Groups(self.group)] if self.group else []
        given += [] if self.formula is None else [Multilevel(self.formula)]
        given += [Waves(self.person, self.wave)] if self.person and self.wave else []
        given += [Waves(waves.PERSON, waves.WAVE)] if self.stack_waves else []
        _need(len(given) < 2, "Give only one of --group, --formula, --wave and --stack-waves.")
        if self.abilities is not None:
            model = with_structure(model, abilities=find_shape(self.abilities))
        model = with_population(model, given[0]) if given else model
        model = with_dif(model, self.dif) if self.dif else model
        if self.reference is not None:
            _need(
                model.latent.has_groups and not model.latent.has_waves, "--reference needs --group."
            )
            model = with_part(model, "population.reference", self.reference)
        over_time = model.latent.has_waves
        if self.wave_order is not None:
            _need(over_time, "--wave-order needs --wave or --stack-waves.")
            model = with_part(model, "population.order", wave_order.parse(self.wave_order))
        if self.covariance:
            _need(over_time, "--covariance needs --wave or --stack-waves.")
            model = with_part(model, "population.covariance", self.covariance)
        _need(bool(model.dif or not self.anchor), "--anchor needs --dif.")
        about_bank = self.bank_as_priors or self.keep_drifted
        _need(bool(self.bank or model.bank or not about_bank), "There is no --bank.")
        return model


def _need(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)
