"""What a model remembers of its encoder, so that new documents get their vectors as the old ones did."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EncoderRecipe:
    """The defaults are those of model format 1, which recorded the name alone."""

    name: str
    """A name on the Hugging Face hub, or a folder's full path."""
    backend: str = "pytorch"
    """`onnx`, `static` or `pytorch`."""
    revision: str | None = None
    """The hub's commit."""
    checksum: str | None = None
    """Of the files in a folder, which has no revision."""
    prompt: str = ""

    # PyTorch reads the rest from the encoder's own files.
    weights: str = ""
    """The file's path inside the encoder."""
    tokenizer: str = ""
    max_tokens: int | None = None
    lower_case: bool = False
    pooling: str = "mean"
    """Several poolings are joined by `+`."""
    pools_prompt: bool = True
    normalises: bool = False
