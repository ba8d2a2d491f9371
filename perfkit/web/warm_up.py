"""Importing this loads every page and its libraries. A server does so as it starts, so that no first visit waits."""

import gc
import pkgutil
from importlib import import_module

import scipy.sparse
import scipy.stats  # noqa: F401

import perfkit.engine.warm_up
import perfkit.web.pages
from perfkit.views.charts.basic import bars

for page in pkgutil.walk_packages(perfkit.web.pages.__path__, "perfkit.web.pages."):
    import_module(page.name)
bars(["first"], [1.0], "").to_dict()  # Altair loads more at its first chart

# What is loaded by now stays for good. Looking through it would stop some page for a tenth of a second.
gc.collect()
gc.freeze()
