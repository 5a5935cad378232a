"""Read one picture, and print the peak memory: python -m benchmarks.cold_start MODEL DEVICE PICTURE"""

import json
import sys

from benchmarks.machine import peak_memory_mb
from benchmarks.models import open_model

if __name__ == "__main__":
    name, device, picture = sys.argv[1:]
    open_model(name, device).predict(picture)
    print(json.dumps(peak_memory_mb()))
