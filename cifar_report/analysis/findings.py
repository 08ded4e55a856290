"""What stands out in a run, in plain words. A finding must be both large and unlikely to be luck."""

from typing import get_args

from cifar_report.analysis import class_findings, data_findings, model_findings
from cifar_report.analysis.alike_mistakes import alike_mistakes
from cifar_report.analysis.chance import no_better_than_chance
from cifar_report.analysis.finding import Finding, Level
from cifar_report.metrics import ConfusionMatrix
from cifar_report.runs.run import Run


def find(run: Run, matrix: ConfusionMatrix) -> list[Finding]:
    """The gravest first."""
    found = [
        *model_findings.chance(run),
        *model_findings.worse_than_a_member(run),
        *data_findings.leaks(run),
        *data_findings.unanswered(run),
        *class_findings.slices(run),
        *model_findings.overfitting(run),
        *model_findings.confidence(run),
        *class_findings.imbalance(run),
        *class_findings.small_classes(run),
        *data_findings.audit(run),
        *data_findings.broken(run),
        *data_findings.blank(run),
    ]
    if not no_better_than_chance(run):
        found += [
            *model_findings.undertraining(run),
            *class_findings.costly_cut(run),
            *class_findings.weak_classes(run, matrix),
            *class_findings.confusion(run, matrix),
            *alike_mistakes(run),
            *data_findings.few_images(run),
        ]
        commands = {finding.advice.command for finding in found}
        found += [finding for finding in data_findings.gray(run) if finding.advice.command not in commands]
    return sorted(found, key=lambda finding: get_args(Level).index(finding.level))
