"""With this folder on its PYTHONPATH, a process gets simulated cards when it imports torch."""

import json
import os
import sys
from contextlib import ExitStack
from importlib.machinery import PathFinder, SourceFileLoader

FOR_LIFE = ExitStack()


class WithCards(SourceFileLoader):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name != "torch":
            return None
        spec = PathFinder.find_spec(name)
        spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module):
        super().exec_module(module)
        from simulated_cuda import Machine

        FOR_LIFE.enter_context(Machine(*json.loads(os.environ["SIMULATED_CARDS"])).installed())


sys.meta_path.insert(0, WithCards)
