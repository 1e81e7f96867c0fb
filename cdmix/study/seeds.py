"""Random streams that depend on what they are for, and on nothing else."""

import hashlib
import json

import numpy as np


def generator(*purpose: int | str) -> np.random.Generator:
    """A generator keyed by a seed and labels, so that no other work, and no order of work, can change its draws."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(json.dumps(purpose).encode()).digest()))


def seed_for(*purpose: int | str) -> int:
    return int(generator(*purpose).integers(2**63))
