"""Other libraries' calls, on Kasane's kernels."""

from . import pywt

__all__ = ["pywt"]
