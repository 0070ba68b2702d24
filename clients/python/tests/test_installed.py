"""Installs the package as a user would, outside the checkout, and runs the manual's examples with it."""

import os
import re
import subprocess
import sys

import pytest

from services import CHECKOUT, serving

PACKAGE = CHECKOUT / "clients/python"
EXAMPLES = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.DOTALL)
# The dependencies and the build backend are those of the running Python, so nothing is downloaded.
OFFLINE = ["--quiet", "--no-index", "--no-build-isolation"]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=PACKAGE)
    return next(folder.glob("*.whl"))


def last_commit(_):
    return f"git+{CHECKOUT.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [wheel, last_commit])
def test_the_manuals_examples_print_what_their_comments_say(source, tmp_path):
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", *OFFLINE, source(tmp_path), cwd=tmp_path)
    assert list(tmp_path.glob("venv/lib/*/site-packages/failshut/py.typed"))

    needs_no_framework = "import sys, failshut.agent_hooks; assert 'pydantic' not in sys.modules"
    program = "".join(EXAMPLES)
    with serving(CHECKOUT / "policies/starter", "--audit", tmp_path / "trail") as service:
        environment = os.environ | {"FAILSHUT_URL": service.url}
        printed = run(python, "-I", "-c", f"{needs_no_framework}\n{program}", cwd=tmp_path, env=environment)
    assert "Refunded" in printed
    assert printed.splitlines() == re.findall("^# (.*)", program, re.MULTILINE)
