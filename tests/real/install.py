"""Installs the tests' own copies of the agent programs, once for each version."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

TOOLS = Path(__file__).parents[2] / ".tools"
NPM = {"claude": "@anthropic-ai/claude-code@2.1.358", "codex": "@openai/codex@0.177.4"}
GPTME = "gptme==0.35.1"

# Taken before any test clears it: npm and uv find their registries there. No agent is given it.
INSTALLING_ENVIRONMENT = dict(os.environ)


def find(program):
    return shutil.which(program, path=INSTALLING_ENVIRONMENT.get("PATH"))


def installed_programs():
    """The path of each, by name."""
    found = {}
    for name, package in NPM.items():
        folder = folder_of(package)
        install(folder, ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", package])
        found[name] = folder / "node_modules/.bin" / name
    folder, uv = folder_of(GPTME), TOOLS / "bin/uv"
    install(
        folder,
        [uv, "venv", "--python", sys.executable, folder],
        [uv, "pip", "install", "--quiet", "--python", folder / "bin/python", GPTME],
    )
    return found | {"gptme": folder / "bin/gptme"}


def folder_of(package):
    return TOOLS / "agents" / package.rpartition("/")[2]


def install(folder, *commands):
    with FileLock(f"{folder}.lock"):
        if (folder / "installed").exists():
            return
        shutil.rmtree(folder, ignore_errors=True)
        for command in commands:
            subprocess.run(command, env=INSTALLING_ENVIRONMENT, check=True, timeout=900)
        (folder / "installed").touch()
