import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from verified.cli.main import main


@pytest.fixture
def bounds(tmp_path, monkeypatch):
    """Runs `verified bounds` in a scratch folder that has a copy of the examples."""
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def run(arguments, status=0, stdin=None):
        words = ["bounds", *shlex.split(arguments)]
        result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
