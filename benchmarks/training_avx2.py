"""The training benchmark with both sides held to AVX2 and float32, which is what most laptops have."""

from argparse import Namespace
from pathlib import Path

from training import compare_with_baseline

HELD_BACK = {"ONEDNN_MAX_CPU_ISA": "AVX2", "CIFAR_REPORT_PRECISION": "float32"}


def measure(options: Namespace, folder: Path) -> None:
    print("\nHeld to AVX2 and float32. ONNX Runtime has no such setting, so dinov2's features are not held back.")
    compare_with_baseline(options, folder, HELD_BACK, record=False)
