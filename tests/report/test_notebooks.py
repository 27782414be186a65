import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT

pytestmark = pytest.mark.slow

NOTEBOOKS = ROOT / "notebooks"


def execute(name, parameters=""):
    """The text that the notebook shows, and how many pictures."""
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Commit notebooks without their outputs"
    (cell,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    cell.source += f"\n{parameters}"
    NotebookClient(notebook, startup_timeout=180).execute(cwd=NOTEBOOKS)
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    return "".join(data.get("text/html", "") for data in outputs), sum(
        "image/png" in data for data in outputs
    )


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)


def test_the_benchmark_notebook(swept):
    text, pictures = execute("benchmark", f"OUT = {str(swept)!r}")
    assert pictures == 2
    assert all(part in text for part in ("team [rules]", "one seed: no interval", "degraded", "missing"))


def test_the_model_notebook_on_the_recording_of_a_real_model():
    text, pictures = execute("model_calls")
    assert pictures == 1
    assert all(part in text for part in ("local SmolLM3", "emergency", "useful_share", "estimate_usd"))
