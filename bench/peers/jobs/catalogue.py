"""All the operations, in the order of the table."""

from . import fft, files, programs, register, resample, stereo, volumes, wavelets

OPERATIONS = {
    name: operation
    for module in (stereo, wavelets, register, fft, volumes, resample, programs, files)
    for name, operation in module.OPERATIONS.items()
}
