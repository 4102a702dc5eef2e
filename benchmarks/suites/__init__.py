"""A module for each area, with a function `run(bench)`."""

import pkgutil

SUITES = [module.name for module in pkgutil.iter_modules(__path__)]
