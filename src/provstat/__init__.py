"""Defensible comparisons of hospitals, practices, plans and physicians."""

from provstat.analyses.agreement import Agreement
from provstat.analyses.composite import Composite
from provstat.analyses.dominance import Dominance
from provstat.analyses.funnel import Funnel
from provstat.analyses.lottery import Compqual, Lottery
from provstat.analyses.midrange import Midrange
from provstat.analyses.scorecard import Scorecard
from provstat.analyses.standardise import Standardise
from provstat.analyses.tiers import Tiers
from provstat.analyses.trend import Trend
from provstat.analyses.wrscost import Wrscost
from provstat.catalogue import ANALYSES, register
from provstat.errors import FitError, InputError
from provstat.result import Result
from provstat.version import __version__

lottery = register(Lottery)
compqual = register(Compqual)
midrange = register(Midrange)
funnel = register(Funnel)
wrscost = register(Wrscost)
dominance = register(Dominance)
agreement = register(Agreement)
composite = register(Composite)
scorecard = register(Scorecard)
trend = register(Trend)
standardise = register(Standardise)
tiers = register(Tiers)

__all__ = ["ANALYSES", "FitError", "InputError", "Result", "__version__"]
__all__ += list(ANALYSES)
