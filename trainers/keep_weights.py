"""Keep a plate run's best weights in the package, for fine-tuning: python -m trainers.keep_weights RUN"""

import sys
from pathlib import Path

import numpy as np

from trainers.run_folder import SHIPPED_WEIGHTS, RunFolder, save_arrays

if __name__ == "__main__":
    run = RunFolder(Path(sys.argv[1]))
    kernels_halved = [each.astype(np.float16) if each.ndim == 4 else each for each in run.best_weights()]
    save_arrays(SHIPPED_WEIGHTS / f"{run.describe()[0].recipe}.npz", weights=kernels_halved)
