"""Keeping a slow head's finished models on disk, so that a killed run goes on from them."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ...features.errors import log
from ...features.files import publish, remove
from ...features.states.cache import training_folder
from ..fingerprints import find_kind, fingerprint
from ..folds import Folds
from .contract import HeadOptions
from .inputs import Inputs

Arrays = dict[str, np.ndarray]


class Checkpoints:
    """One fit's folder in the cache, named by everything that decides its models."""

    def __init__(self, options: HeadOptions, inputs: Inputs, folds: Folds, device: str) -> None:
        code = fingerprint(find_kind(options.kind))
        what: list[Any] = [options.model_dump(), dict(inputs.states.about), device, code]
        digest = hashlib.sha256(json.dumps([*what, list(inputs.responses)]).encode())
        for array in (inputs.places, inputs.features, folds.targets, folds.folds, folds.weights):
            digest.update(np.ascontiguousarray(array).tobytes())
        self.folder = training_folder() / digest.hexdigest()[:32]

    def recall(self, seed: int, fit: Callable[[], Arrays]) -> Arrays:
        """Return the arrays that were kept for the model with this seed, or fit and keep them."""
        path = self.folder / f"{seed}.safetensors"
        if path.is_file():
            try:
                arrays = safetensors.numpy.load(path.read_bytes())
                log.info("Going on from a fold that an earlier run finished.")
                return arrays
            except SafetensorError:
                log.warning(f"{path} is damaged, so its fold is trained again.")
        arrays = {name: np.array(array, order="C") for name, array in fit().items()}
        try:
            with publish(path, shared=True) as scratch:
                scratch.write_bytes(safetensors.numpy.save(arrays))
        except OSError as error:
            log.warning(f"{path} can't be written ({error.strerror}), so a kill loses this fold.")
        return arrays

    def clear(self) -> None:
        """Remove the folder, once the head is whole."""
        remove(self.folder)
