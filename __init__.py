"""Guide calls, gene-map findings and repertoire anomalies, with error rates that hold."""

from importlib.metadata import version

__version__ = version("screenroom")
