"""The experiments. Each is one `Study`, and all feed one training rule."""

from gnncap.workflow.studies import bench, ceiling, compare, controls, paper, readout, scale

STUDIES = {
    it.STUDY.name: it.STUDY for it in (paper, controls, readout, ceiling, compare, scale, bench)
}
