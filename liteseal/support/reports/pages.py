"""Renders a report as one self-contained HTML file, with inline styles and plots.

A study's template extends `base.html` and imports the macros of `parts.html`.
"""

from pathlib import Path

import jinja2

from liteseal.support.reports.records import Record

_TEMPLATES = Path(__file__).with_name("templates")


def render_template(template: Path, results: Record, **context: object) -> str:
    """Render `template` with the JSON form of the `ResultFile` `results`. Values are escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, _TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template.name).render(results=results.to_json(), **context)
