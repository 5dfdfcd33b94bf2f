"""Write the outdated stamps."""

from gnncap.workflow.environment import inherited_config
from gnncap.workflow.plan import Plan
from gnncap.workflow.stamps import write_outdated


def run(owner: object) -> None:
    write_outdated(Plan(inherited_config(owner)))
