"""Training recipes for Paddle and Keras. Run `python -m trainers list`."""

import os
import time
import warnings

import cv2

IMPORTED_AT = time.monotonic()  # as good as the start of `python -m trainers`, from which --minutes counts
_AVX2, _AVX512 = 11, 13  # OpenCV's numbers for them

# The frameworks read these once, when they are imported.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would take most of a GPU that others share
if "cpu" not in (os.environ.get("JAX_PLATFORMS") or "cpu"):
    os.environ["JAX_PLATFORMS"] += ",cpu"  # first weights are made there
os.environ.setdefault("GLOG_minloglevel", "2")
if cv2.checkHardwareSupport(_AVX2):
    # Paddle's MKL otherwise takes its slowest path on AMD processors.
    os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "7" if cv2.checkHardwareSupport(_AVX512) else "5")
warnings.filterwarnings("ignore", "No ccache found")  # Paddle's, at every import; nothing here compiles
