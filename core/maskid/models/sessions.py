"""onnxruntime sessions, set up alike for every network."""

import os
from pathlib import Path

from maskid.errors import ModelError

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from onnxruntime import InferenceSession as Session

_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "CPUExecutionProvider")


def open_session(path: Path, graph: bytes | None = None, threads: int = 1) -> Session:
    """Load the network at ``path``, or ``graph`` in its place, on a GPU if onnxruntime has one.

    Threads may share a session; see `maskid.parallel`.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 4
    providers = [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]
    try:
        return Session(graph or path, options, providers=providers, enable_fallback=False)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ModelError(
            f"{path} is damaged or not an ONNX model. Replace it. ({str(error)[-120:]})"
        ) from None
