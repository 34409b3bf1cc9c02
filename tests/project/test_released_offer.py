import re
from pathlib import Path

from tests.project.offer import offer

NEVER_DOCUMENTED = re.compile(r"python StateDir\.|python Request\([34]|(command|option) refresh\b")


def test_all_that_a_release_offered_is_still_offered(fleet, tmp_path):
    """The lists were printed by the releases themselves. Never edit or regenerate one."""
    lists = Path(__file__).parent.glob("offer-*.txt")
    released = {line for file in lists for line in file.read_text().splitlines()}
    released = {line for line in released if not NEVER_DOCUMENTED.match(line)}
    assert {"command run", "python Request(2: inputs)"} <= released
    assert sorted(released - offer(tmp_path)) == []
