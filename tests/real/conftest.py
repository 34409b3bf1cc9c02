import os
import sys
from pathlib import Path

import pytest

from tests.real.install import find, installed_programs
from tests.real.model import Model
from tests.real.network import can_isolate, private_network
from tests.real.user import User


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A folder for the PATH, with the pinned agent programs and Trimtab."""
    needs = {"node": find("node"), "npm": find("npm"), "make": find("make")}
    needs["`unshare -rn`"] = can_isolate()
    if missing := [name for name, found in needs.items() if not found]:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"The real programs need {' and '.join(missing)}.")
    folder = tmp_path_factory.mktemp("bin")
    others = {"node": needs["node"], "trimtab": Path(sys.executable).with_name("trimtab")}
    for name, path in (installed_programs() | others).items():
        (folder / name).symlink_to(path)
    return folder


@pytest.fixture
def user(programs, tmp_path):
    with private_network() as network, Model(network.listener) as model:
        yield User(tmp_path, programs, network, model)
