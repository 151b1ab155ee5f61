"""A page as one HTML document, with its styles and scripts inside."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2

from rulesql import __version__
from rulesql.reporting.page import Page
from rulesql.reporting.settings import settings_text

_STYLES = ("page", "tables", "rules", "pictures", "print")
_TABLE_SCRIPTS = ("text", "tables")
_RULE_SCRIPTS = ("text", "dom", "numbers", "rules", "choice", "list")
_PICTURE_SCRIPTS = ("bars", "partners", "chart", "scatter", "segments")


def render(page: Page) -> str:
    """The whole document."""
    style = _joined("styles", _STYLES, "css")
    if page.explorer is None:
        template = "page.html"
        script = _joined("scripts", _TABLE_SCRIPTS, "js")
    else:
        template = "rules.html"
        script = _joined("scripts", (*_RULE_SCRIPTS, *_PICTURE_SCRIPTS, "explorer"), "js")
    return (
        _environment()
        .get_template(template)
        .render(
            page=page,
            settings=settings_text(page.settings),
            style=style,
            script=script,
            policy=_policy(page, style, script),
            version=__version__,
        )
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rulesql.reporting"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["number"] = "{:,}".format
    return environment


def _joined(folder: str, names: tuple[str, ...], suffix: str) -> str:
    paths = (files("rulesql.reporting").joinpath(folder, f"{name}.{suffix}") for name in names)
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _policy(page: Page, style: str, script: str) -> str:
    """The content security policy: the browser may run our one script, and load or send nothing."""
    # matplotlib styles each shape of a figure inline, and a browser may hold an image to the page's policy.
    has_figures = any(section.image for section in page.sections)
    sources = {
        "default-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'none'",
        "img-src": "data:",
        "style-src": "'unsafe-inline'" if has_figures else _fingerprint(style),
        "script-src": _fingerprint(script),
    }
    return "; ".join(f"{directive} {source}" for directive, source in sources.items())


def _fingerprint(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
