"""Where a network runs, and in what precision."""

import torch
from llvmlite.binding import get_host_cpu_features

from semicrf.errors import InputError


def choose_device(name: str | None) -> torch.device:
    """`None` and `"auto"` are a CUDA GPU where there is one, and else the CPU."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).add(1).cpu().new_zeros(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:  # which one depends on the device and the build
        raise InputError(
            f"PyTorch cannot use the device {name!r}: {str(error).splitlines()[0]:.200}. Try cpu, or auto."
        ) from None


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether it is a CPU that multiplies in bfloat16 natively. Others emulate that, slowly."""
    return device.type == "cpu" and bool(get_host_cpu_features().get("avx512bf16"))
