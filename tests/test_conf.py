import shutil

from scripts import refresh_conf


def test_the_defaults_that_conf_shows_are_those_of_the_classes():
    assert not refresh_conf.stale(), "Run scripts/refresh_conf.py"


def test_a_changed_a_lost_and_a_stray_default_are_put_right(tmp_path):
    right = (refresh_conf.CONF / "controller" / "fixed.yaml").read_text(encoding="utf-8")
    path = shutil.copy(refresh_conf.CONF / "controller" / "fixed.yaml", tmp_path)
    wrong = right.replace("saturation_vph: ", "saturation_vph: 9").replace("longest_cycle_s", "gone")
    (tmp_path / path).write_text(wrong, encoding="utf-8")
    assert refresh_conf.refreshed(tmp_path / path) == right != wrong
