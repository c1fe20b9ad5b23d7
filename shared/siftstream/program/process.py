"""What every siftstream process sets before it imports anything heavy."""

import atexit
import gc
import os


def prepare_process() -> None:
    # Imports and batches make many objects and few cycles; collecting early costs a third.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)
    # NumPy and SciPy would each start a pool of threads that spin, for matrices that are small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
