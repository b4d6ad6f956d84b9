import pytest

from config import cli


@pytest.mark.parametrize(("command", "code"), [("versus", 2), ("rank", 2), ("validate", 1)])
def test_a_bad_setting_is_never_taken_for_a_decision(service, command, code):
    service.env["EIREL_DATABASE_URL"] = "nonsense"
    done = service.run(command, check=False)
    assert (done.returncode, "EIREL_DATABASE_URL" in done.stderr, "Traceback" in done.stderr) == (code, True, False)


@pytest.mark.parametrize(("ending", "code"), [(ImportError("numpy"), 2), (SystemExit(1), 1), (SystemExit(3), 3)])
def test_a_fault_exits_with_2_and_a_decision_keeps_its_code(monkeypatch, ending, code):
    def run(arguments):
        raise ending

    monkeypatch.setattr(cli, "run", run)
    with pytest.raises(SystemExit) as exited:
        cli.main(["versus", "a", "b"])
    assert exited.value.code == code
