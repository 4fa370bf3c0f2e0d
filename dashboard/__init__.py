"""The CourseLens app and command."""

import os

# On a busy machine, BLAS's waiting threads make the bootstrap's small products many times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
