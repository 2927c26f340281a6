"""Every method by name. Importing this also makes their classifiers known to the codec."""

from local_core.corpus import Method
from local_core.methods.default import Default
from local_core.methods.dpmcskm import Dpmcskm

METHODS: dict[str, type[Method]] = {method.name: method for method in (Default, Dpmcskm)}
