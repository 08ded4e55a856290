"""The audit as the report shows it."""

from typing import Any

import numpy as np

from cifar_report.analysis.label_audit import audit_of
from cifar_report.analysis.selection import AUDIT_PICTURES, audit_entries
from cifar_report.datasets.images import Pixels
from cifar_report.report.pictures import image_uri
from cifar_report.runs.run import Run
from cifar_report.runs.schema import AuditEntry
from cifar_report.tables.items import ids_of
from cifar_report.tables.join import find_rows

_LISTED = 200  # of each problem


def audit_section(run: Run) -> dict[str, Any]:
    audit = audit_of(run)
    section: dict[str, Any] = dict(vars(audit))
    for problem in ("label", "look-alike", "outlier"):
        entries = audit_entries(audit, problem)
        section[problem] = {"total": len(entries), "cards": _cards(run, entries[:_LISTED])}
    return section


def _cards(run: Run, entries: list[AuditEntry]) -> list[dict[str, Any]]:
    """Each has its entry, and the id, label, split and picture of its item; of both items, for look-alikes."""
    if not entries:
        return []
    is_pair = entries[0].problem == "look-alike"
    ids = np.array([[entry.id, entry.suggestion] if is_pair else [entry.id] for entry in entries], object)
    rows = find_rows(ids.ravel(), ids_of(run.items)).reshape(ids.shape)
    pictures = _pictures(run, ids[:AUDIT_PICTURES].ravel())
    cards = []
    for entry, its_rows in zip(entries, rows, strict=True):
        items = run.items.iloc[its_rows][["id", "label", "split"]].to_dict("records")
        for item in items:
            item["uri"] = image_uri(pictures[item["id"]]) if item["id"] in pictures else None
        cards.append({"entry": entry, "shown": items})
    return cards


def _pictures(run: Run, ids: np.ndarray) -> dict[str, Pixels]:
    """From those kept for the audit, or else from the test thumbnails."""
    if (images := run.images) is None:
        return {}
    known, pictures = run.test.ids[images.test_rows], images.test
    if images.audit_rows is not None and images.audit is not None:
        known, pictures = ids_of(run.items)[images.audit_rows], images.audit
    return {name: pictures[row] for name, row in zip(ids, find_rows(ids, known), strict=True) if row >= 0}
