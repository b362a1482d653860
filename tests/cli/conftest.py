import pytest

from dpk._cli import main
from support import ELK, OWL


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command. It returns stdout, or stderr on failure, and keeps stderr as `run.err`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mrg").write_text(f"{OWL}\n{ELK}\n")
    (tmp_path / "train.tsv").write_text(f"=1+1\t{OWL}\nb,c\t{ELK}\n")
    (tmp_path / "test.tsv").write_text(f"b,c\t{ELK}\n")

    def run(*arguments, status=0):
        assert main(arguments) == status
        out, run.err = capsys.readouterr()
        return run.err if status else out

    return run
