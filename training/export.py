"""An encoder as the arrays of a model file."""

import re
from pathlib import Path

import numpy as np

from streamscene.files import replacing
from training import graphs
from training.network import Encoder
from training.teacher import Teacher


def class_name(title: str) -> str:
    """AudioSet's "Chicken, rooster" is chicken."""
    return "_".join(re.findall(r"[a-z0-9]+", title.split(",")[0].lower().replace("'", "")))


def save_encoder(encoder: Encoder, teacher: Teacher, path: Path) -> None:
    """Write the arrays that training decides. `fit_model` adds the rest."""
    to_teacher = encoder.to_teacher
    arrays = {
        "trunk": np.frombuffer(graphs.trunk_graph(encoder), np.uint8),
        "head": np.frombuffer(graphs.head_graph(encoder), np.uint8),
        "classes": np.array([class_name(title) for title in teacher.names]),
        "class_titles": np.array(teacher.names),
        "class_weights": (teacher.weight @ to_teacher.weight).detach().numpy().T.astype(np.float16),
        "class_bias": teacher.class_logits(to_teacher.bias).detach().numpy(),
    }
    with replacing(path) as part, part.open("wb") as file:
        np.savez(file, **arrays)
