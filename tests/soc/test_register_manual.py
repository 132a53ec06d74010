from pathlib import Path

from liteseal.soc.register_manual import render_manual


def test_register_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "reference" / "registers.md"
    assert page.read_text() == render_manual(), (
        "run python -m liteseal.soc.register_manual > docs/reference/registers.md"
    )
