import subprocess
import sys

import pytest

from gad_bench.cli import COMMANDS, main


def test_help_and_list_import_nothing_heavy():
    program = (
        "import sys; from gad_bench.cli import main; main(['--help']); main(['list']); print(*sys.modules)"
    )
    words = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {"paper_table", "glocalkd_padded", "tox21_mmp", *COMMANDS} <= set(words)
    assert not {"numpy", "torch", "hydra", "mlflow"} & set(words)


def test_the_quick_help_of_run_is_hydras_own():
    def printed(*arguments):
        command = [sys.executable, "-m", "gad_bench", "run", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert printed("--help") == printed("seed=0", "--help")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rn", "Unknown command 'rn'. Did you mean 'run'?"),
        ("status swep=x", "Did you mean 'sweep'?"),
        ("status quickstart", "is not KEY=VALUE"),
        ("status sweep=x", "There is no sweep 'x'"),
        ("ui port=many", "port must be a number"),
        ("ui", "Run a sweep first"),
    ],
)
def test_mistakes_get_one_message(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as ending:
        main(arguments.split())
    assert message in ending.value.code
