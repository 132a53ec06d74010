"""Sphinx configuration for `make docs`.

The pages are plain Markdown, so that they are readable in a checkout as well as on the site. They contain no
`toctree` directives: the navigation is generated here from the lists in index.md.
"""

import re
from importlib.metadata import version as installed_version

from sphinx.application import Sphinx

project = "LiteSeal"
release = installed_version("liteseal")

extensions = ["myst_parser"]
myst_heading_anchors = 4
highlight_language = "text"

html_theme = "furo"
html_title = f"LiteSeal {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    """Append a hidden `toctree` to the root page's `source` for each section, with the pages it lists."""
    if page != app.config.root_doc:
        return
    for section in source[0].split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        pages = "\n".join(re.findall(r"^- \[.+?\]\((.+?)\.md\)", section, re.MULTILINE))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
