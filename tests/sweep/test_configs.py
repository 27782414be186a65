"""Users' own config files: as they are really saved, and with secrets in them."""

import shlex

import pytest
import yaml

from pipelines.entry import Command
from pipelines.grid import plan_grid
from tests.sweep.conftest import PLUGINS, SMALL
from trafficlab.controllers.fixed import Fixed
from trafficlab.errors import InputError
from trafficlab.redaction import redact
from trafficlab.results.run_folder import all_runs
from trafficlab.sweep.facts import build_controller
from trafficlab.sweep.jobs import Job, SweepFolder
from trafficlab.sweep.settings import SweepSettings

HEADER = "# @package _global_\n"
BODY = "duration: 30\nvariants:\n  - controller=mp\n  - controller=team controller.operator=false\n"


@pytest.fixture
def plan(tmp_path):
    def plan(group, content, name="mine.yaml"):
        (tmp_path / group).mkdir(exist_ok=True)
        (tmp_path / group / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        words = ["-cd", str(tmp_path), "-cp", str(PLUGINS), f"{group}={name.partition('.')[0]}", *SMALL[:2]]
        return plan_grid(Command("bench", SweepSettings, [*words, f"out={tmp_path / 'out'}"]))[-1]

    return plan


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "\ufeff" + (HEADER + BODY).replace("\n", "\r\n"),
        "---\n# Mine\n" + HEADER + BODY,
        "duration: 30\nvariants:\n- controller: mp\n- {controller: team, controller.operator: false}\n",
        "duration: 30\nvariants: [controller=mp, \"controller='team'  'controller.operator=false'\"]\n",
    ],
    ids=["no-header", "notepad", "comment", "mappings", "quotes"],
)
def test_an_experiment_is_read_however_it_was_written(plan, text):
    runs = plan("experiment", text)
    assert [run.identity.label for run in runs] == ["mp", "team operator=false [rules]"]
    assert {run.settings.duration for run in runs} == {30}


def test_a_variant_may_hold_any_path_and_a_list_sweeps(plan):
    variant = r"controller=leaky controller.address=C:\l'été 2\m timing=resco"
    runs = plan("experiment", f"variants:\n- {variant}\nhydra: {{sweeper: {{params: {{seed: [3, 5]}}}}}}\n")
    assert [run.identity.seed for run in runs] == [3, 5]
    assert runs[0].settings.controller["address"] == r"C:\l'été 2\m"
    assert runs[0].settings.timing.name == "resco"


@pytest.mark.parametrize(
    ("group", "content", "message"),
    [
        ("experiment", "duration: 30\nvariants:\n", r"mine.yaml, line 2: a value is missing"),
        ("experiment", "# été\n".encode("cp1252"), "mine.yaml is not in UTF-8"),
        ("controller", "_target_: a.B\n".encode("utf-16"), "mine.yaml is not in UTF-8"),
        ("controller", "_target_: a.B\n\tx: 1\n", "mine.yaml, line 2"),
        ("controller", "- a\n", "mine.yaml must hold lines of"),
        ("controller", "_target_: a.B\nx: ${oc.env:NOT_SET_ANYWHERE}\n", "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(plan, group, content, message):
    with pytest.raises(InputError, match=message):
        plan(group, content)


def test_a_users_file_wins_over_a_shipped_one(plan):
    (run,) = plan("timing", "yellow_s: 4.5\n", "resco.yml")
    assert run.settings.timing.yellow_s == 4.5


@pytest.mark.slow
def test_no_secret_in_a_config_is_stored_or_shown(lab, tmp_path, monkeypatch):
    secrets = {"PLAIN": "s3cret-of-the-lab", "NUMBER": "90817263", "MY_API_KEY": "expanded-by-a-shell"}
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "controller").mkdir()
    config = "_target_: faulty.Leaky\ntoken: ${oc.env:PLAIN}\npin: ${oc.env:NUMBER}\n"
    (tmp_path / "controller" / "mine.yaml").write_text(config, encoding="utf-8")
    address = "controller.address=https://me:typed-password@host/expanded-by-a-shell"
    words = ("--config-path", str(tmp_path), "controller=mine", address, "seed=0,1")
    assert lab.run(*words) == 1
    shown = lab.text
    assert "Refused: '${oc.env:PLAIN} https://me:(hidden)@host/${oc.env:MY_API_KEY}" in shown
    assert lab.run(*words, "controller.lines=${oc.env:PLAIN}") == 2
    everything = (shown + lab.text).encode()
    everything += b"".join(path.read_bytes() for path in lab.out.rglob("*") if path.is_file())
    assert not [secret for secret in (*secrets.values(), "typed-password") if secret.encode() in everything]
    stored = yaml.safe_load((all_runs(lab.out)[0].folder / "config.yaml").read_text(encoding="utf-8"))
    assert stored["controller"]["token"] == "${oc.env:PLAIN}"
    assert len(lab.tracked()) == 2

    folder = SweepFolder(tmp_path)  # What a worker is handed outlives a power cut.
    folder.add(0, Job(plan_grid(Command("bench", SweepSettings, lab.arguments(words)))[-1][0], None))
    assert b"s3cret" not in (tmp_path / "waiting" / "0").read_bytes()


@pytest.mark.parametrize("spelt", ["it's-Q55", r"it\'s-Q55", shlex.quote("it's-Q55")])
def test_a_secret_is_hidden_however_its_quote_is_escaped(spelt):
    assert "Q55" not in redact(f"token={spelt}", {"it's-Q55": "(hidden)"})


def test_a_constructor_may_name_types_that_exist_for_type_checkers_only():
    class Mine(Fixed):
        def __init__(self, model: Absent = None):  # noqa: F821
            self.model = model

    assert build_controller({"_target_": Mine, "model": 3}).model == 3
