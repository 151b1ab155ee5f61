"""The manual as a site. From the top of the repository:

    sphinx-build -q -W -c docs . build/site

The sources are the whole repository, so that a page's links are the same here as on a code host.
"""

import re
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

import rulesql

project = "rulesql"
release = rulesql.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "docs/index"
source_suffix = {".md": "markdown"}
include_patterns = ["docs/*.md", "benchmarks/*.md", "CHANGELOG.md", "CONTRIBUTING.md"]
exclude_patterns = [".*", "build"]
nitpicky = True
myst_heading_anchors = 4
smartquotes = False  # they would turn --top into a dash
suppress_warnings = ["misc.highlighting_failure"]  # Pygments does not know all of DuckDB's SQL

# The reference imports the package, because the operations get their options' help only on import.
default_role = "literal"
autodoc_default_options = {
    "members": True,
    # scikit-learn adds these, and their docstrings refer to its own manual.
    "exclude-members": "get_metadata_routing, set_fit_request, set_predict_request, set_score_request",
}
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
napoleon_custom_sections = ["Returns"]  # as prose: by default, what comes before a colon is taken for a type
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_extra_path = ["site/index.html"]
html_copy_source = False
html_show_copyright = False

RELATIVE_LINK = re.compile(r"\]\((?!https?:|#)")


def move_readme_links(app: Sphinx, path: Path, page: str, content: list[str]) -> None:
    """The home page includes the README from one folder down."""
    content[0] = RELATIVE_LINK.sub("](../", content[0])


def adapt_links(app: Sphinx, page: nodes.document) -> None:
    """Lead links to the README to the home page. A site has no folders, so a link to one becomes its text."""
    folder = app.env.doc2path(app.env.docname).parent
    for link in list(page.findall(addnodes.pending_xref)):
        if link["reftype"] != "myst":
            continue
        if link["reftarget"] == "README":
            link["reftarget"] = root_doc
        elif link["refdomain"] is None and (folder / link["reftarget"]).is_dir():
            link.replace_self(nodes.inline("", "", *link[0].children))


def setup(app: Sphinx) -> None:
    app.connect("include-read", move_readme_links)
    app.connect("doctree-read", adapt_links)
