import errno
import fcntl

import pytest

from gnncap import InputError
from gnncap._support.files import locked


def test_a_lock_keeps_others_out_and_leaves_no_file(tmp_path):
    with locked(tmp_path):
        for _ in range(2):  # a refused writer must not free it
            with pytest.raises(InputError, match="written by another run"), locked(tmp_path):
                pass
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("cause", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_can_be_written(tmp_path, monkeypatch, cause):
    def refuse(*_):
        raise OSError(cause, "no locks")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with locked(tmp_path), locked(tmp_path):
        pass
    assert not [*tmp_path.iterdir()]
