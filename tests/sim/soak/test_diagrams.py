from pathlib import Path

import pytest

from liteseal.sim.soak.diagrams import render_diagrams


@pytest.mark.slow
def test_manual_diagrams_match_rtl():
    page = (Path(__file__).parents[3] / "docs/design/architecture.md").read_text()
    rendered = render_diagrams()
    assert len(rendered) == 3
    for diagram in rendered:
        assert diagram in page
