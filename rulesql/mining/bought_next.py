"""What changes in a search when its consequents are bought later. baskets/trips.py makes the baskets."""

from dataclasses import replace

import numpy as np

from rulesql.errors import InputError
from rulesql.mining.plan import Roles
from rulesql.options.mining import Significance


def over_windows(roles: Roles) -> Roles:
    """The same constraints for the codes of `with_windows`: antecedents now, and consequents later."""
    never = np.zeros(len(roles.antecedes), bool)
    antecedes = np.concatenate([roles.antecedes, never])
    concludes = np.concatenate([never, roles.concludes])
    narrowed = [antecedes if side is roles.antecedes else concludes for side in roles.narrowed_sides]
    return replace(roles, antecedes=antecedes, concludes=concludes, narrowed_sides=tuple(narrowed))


def refuse_alpha(significance: Significance) -> None:
    if significance.alpha is not None:
        raise InputError(
            "alpha takes baskets for independent, and the windows of one customer overlap; "
            "discover tests what is bought next"
        )
