"""Where the training runs."""

import numpy as np
import torch
from torch import Tensor

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BATCH_FACTOR = 24 if DEVICE.type == "cuda" else 1
"""A GPU takes a batch so many times larger in less time than a CPU takes a plain one."""


def on_device(values: np.ndarray | Tensor) -> Tensor:
    return torch.as_tensor(values).to(DEVICE, non_blocking=True)


def has_bfloat16() -> bool:
    """Natively: where it is emulated, it is slower than single precision."""
    if DEVICE.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
