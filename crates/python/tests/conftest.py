import os
import subprocess
from unittest import mock

import numpy as np
import pytest
from distributed import Client, LocalCluster

from tutelage.datasets import make_venues, make_web_search


@pytest.fixture(scope="session")
def web():
    return make_web_search(per_event=30, columns=8)


@pytest.fixture(scope="session")
def venues():
    return make_venues(rows=180)


@pytest.fixture
def program(tmp_path):
    """Run the `tutelage` on the PATH in `tmp_path`, with each array saved as the file NAME."""

    def run(command, **arrays):
        for name, array in arrays.items():
            if array.dtype.kind == "U":
                (tmp_path / f"{name}.txt").write_text("\n".join(array))
            else:
                np.save(tmp_path / f"{name}.npy", array)
        arguments = ["tutelage", *command.split()]
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def cluster():
    # Dask sets its workers' variables in this process too.
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with mock.patch.dict(os.environ):
        os.environ.pop("OMP_NUM_THREADS", None)
        with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
            yield client
