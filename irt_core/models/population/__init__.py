"""Who the persons are: one group, several, clusters with covariates, or the same ones over time."""

from irt_core.models.population.structures import Groups, Multilevel, SingleGroup, Waves

Population = SingleGroup | Groups | Multilevel | Waves
