import sys

from liteseal.support import tools


def test_register_map_imports_nothing_from_working_directory(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "core.py").touch()
    (tmp_path / "project" / "__init__.py").write_text("raise SystemExit('imported')")
    script = "from liteseal.soc.registers import get_register_map; print(*get_register_map())"
    assert "seal" in tools.run_command([sys.executable, "-P", "-c", script], cwd=tmp_path).stdout.split()
