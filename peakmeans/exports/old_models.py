"""Read the models of formats 1 and 2."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from local_core.topics.model import Model


def migrate_model(description: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    raise NotImplementedError
