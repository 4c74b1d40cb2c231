"""All the operations, in the order of the table."""

from . import (
    fft,
    fields,
    files,
    programs,
    register,
    resample,
    slides,
    stereo,
    volumes,
    wavelet_axes,
    wavelets,
)

OPERATIONS = {
    name: operation
    for module in (
        stereo,
        wavelets,
        wavelet_axes,
        register,
        slides,
        fields,
        fft,
        volumes,
        resample,
        programs,
        files,
    )
    for name, operation in module.OPERATIONS.items()
}
