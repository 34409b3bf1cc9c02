import os

import pytest

from tests.git.builders import Repo
from trimtab.cli.hooks.place import locate
from trimtab.core.repository import find_repository
from trimtab.state import StateDir


@pytest.mark.parametrize("is_relative", [False, True])
@pytest.mark.parametrize("folder", [".", "agents/ada"])
def test_a_workspace_and_its_twin_in_a_worktree_find_each_other(tmp_path, folder, is_relative):
    repo, tree = Repo(tmp_path / "main"), tmp_path / "tree"
    repo.commit(0, "Begin", {f"{folder}/trimtab.toml": ""})
    repo.git("worktree", "add", "-q", str(tree))
    if is_relative:  # As `git worktree add --relative-paths` writes them.
        record = repo.root / ".git/worktrees/tree"
        (record / "gitdir").write_text(f"{os.path.relpath(tree / '.git', record)}\n")
        (tree / ".git").write_text(f"gitdir: {os.path.relpath(record, tree)}\n")
    main, twin = repo.root / folder, tree / folder
    assert find_repository(main).in_other_checkouts() == [str(twin)]
    assert find_repository(twin).in_other_checkouts() == [str(main)]
    assert locate(twin, StateDir.of(twin))[0] == main
