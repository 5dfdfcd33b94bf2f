"""Train one network."""

import json
from contextlib import ExitStack
from pathlib import Path

from gnncap.spec import RunSpec
from gnncap.tasks.dataset import Dataset
from gnncap.training.experiment import train_run
from gnncap.training.loop import History
from gnncap.workflow.stages import run_stage


def log(history: History) -> None:
    print(history.status, *history.curve[-1:], flush=True)


def train_network(settings: str, data: str, record: str, *stamps: str) -> None:
    spec = RunSpec.from_dict(json.loads(settings))
    code = "".join(Path(stamp).read_text() for stamp in stamps)
    with ExitStack() as held:
        if spec.training.device == "cuda":
            from gnncap.training.engines.torch.cuda import own_gpu

            held.enter_context(own_gpu())
        train_run(spec, Dataset.load(Path(data)), Path(record).parent, code, report=log)


if __name__ == "__main__":
    run_stage(train_network)
