import multiprocessing
import time

import pytest

from gnncap._support.processes import in_processes


def test_an_error_in_one_worker_ends_the_others():
    with pytest.raises(ValueError, match="must be non-negative"):
        list(in_processes(time.sleep, {"endless": 600, "failing": -1}, cores=2))
    assert not multiprocessing.active_children()
