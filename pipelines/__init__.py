"""Command-line entry points. Hydra stops here."""

import os

# Set before NumPy loads. Our arrays are small, and episodes run side by side, one to a core.
for _threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(_threads, "1")
