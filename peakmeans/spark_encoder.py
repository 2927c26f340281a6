"""An encoder on Spark's executors. They get its files from the driver, and so need no way to the hub."""

from dataclasses import dataclass, replace
from pathlib import Path

from pyspark import SparkContext, TaskContext

from jobs.spark.shipping import Shipped, is_local, ship_folder
from local_core.data.block_maker import InputForm
from local_core.data.documents import Documents
from local_core.data.encoder_recipe import EncoderRecipe
from peakmeans.io.encoder import with_vectors
from peakmeans.io.encoder.encoding import load_backend
from peakmeans.io.encoder.files import EncoderFiles

_SHIPPED: dict[tuple[str, EncoderRecipe], Shipped] = {}
"""By application."""


@dataclass(frozen=True)
class Encode:
    """Gives a batch its vectors, if the form has an encoder."""

    form: InputForm
    folder: Shipped | None = None

    @classmethod
    def on(cls, context: SparkContext, form: InputForm) -> "Encode":
        recipe = form.encoder
        if recipe is None:
            return cls(form)
        load_backend(recipe)  # It fails here, with its own message, if it is missing or has changed.
        # PyTorch opens files that only it knows, so there each executor loads the encoder by its name.
        if is_local(context.master) or recipe.backend == "pytorch":
            return cls(form)
        if (key := (context.applicationId, recipe)) not in _SHIPPED:
            _SHIPPED[key] = ship_folder(context, _files_of(recipe))
        return cls(form, _SHIPPED[key])

    def __call__(self, batch: Documents) -> Documents:
        recipe, task = self.form.encoder, TaskContext.get()
        if recipe is None:
            return batch
        if self.folder is not None:
            recipe = replace(recipe, name=str(self.folder.path.absolute()))
        return with_vectors(batch, replace(self.form, encoder=recipe), task.cpus() if task else None)


def _files_of(recipe: EncoderRecipe) -> dict[str, Path]:
    files = EncoderFiles(recipe.name, recipe.revision)
    weights = files.fetch(recipe.weights)
    beside = {
        recipe.weights + path.name.removeprefix(weights.name): path
        for path in weights.parent.glob(f"{weights.name}?data*")
    }
    return {recipe.weights: weights, recipe.tokenizer: files.fetch(recipe.tokenizer), **beside}
