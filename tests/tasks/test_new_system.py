from tests.tasks.builders import read
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.tasks import systems
from trimtab.inputs.tasks.task import Task


class Chores:
    """A made-up system with one task on each line. It stands in for a module."""

    NAME = "chores"

    def find(self, tree, folders):
        homes = [folder for folder in folders if "chores.txt" in tree.files[folder]]
        return [Place(str(home / "chores.txt"), self.NAME) for home in homes]

    def owns(self, place):
        return place.name == "chores.txt"

    def companions(self, place):
        return []

    def read(self, places, reader):
        lines = [line for place in places for line in place.read_text().splitlines()]
        return [reader.admit(Task(line, state="todo", system=self.NAME), "") for line in lines]


def test_a_task_system_takes_one_module_and_one_registration(tmp_path, monkeypatch):
    monkeypatch.setattr(systems, "SYSTEMS", [Chores(), *systems.SYSTEMS])
    for folder, chore in (("house", "sweep"), ("archive", "dust")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "chores.txt").write_text(chore)
    [place] = systems.find_tasks(Tree(tmp_path))
    tasks, skipped = read(tmp_path / place.path)
    assert [(it.id, it.system, it.ready) for it in tasks.values()] == [("sweep", "chores", True)]
    assert not skipped
