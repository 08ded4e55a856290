"""The run folder: what it holds, and how it is written and read."""

from cifar_report.runs.folder import RunFolder, claim_folder
from cifar_report.runs.schema import DataSummary, Images, Layer, Predictions, Run, RunInfo, TrainingSummary
from cifar_report.runs.store import load_run, load_runs, save_report, save_run

__all__ = [
    "DataSummary",
    "Images",
    "Layer",
    "Predictions",
    "Run",
    "RunFolder",
    "RunInfo",
    "TrainingSummary",
    "claim_folder",
    "load_run",
    "load_runs",
    "save_report",
    "save_run",
]
