"""The experiments. Each is one `Study`, and all feed one training rule."""

from gnncap.workflow.studies import ceiling, controls, paper, readout, scale

STUDIES = {
    study.name: study
    for study in (paper.STUDY, controls.STUDY, readout.STUDY, ceiling.STUDY, scale.STUDY)
}
