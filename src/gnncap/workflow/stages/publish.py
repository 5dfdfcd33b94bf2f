"""Copy tables, figures and the summary into the reference folder."""

from gnncap.workflow.environment import inherited_config
from gnncap.workflow.plan import Plan
from gnncap.workflow.reference import publish


def run(owner: object, target: object) -> None:
    publish(Plan(inherited_config(owner)), str(target))
