"""A result as HTML: one self-contained page, or a fragment for a notebook. All text is escaped."""

import base64
from functools import cache
from typing import TYPE_CHECKING, Any

from deeplinear.results.parts import cautions
from deeplinear.results.wording import settings_text

if TYPE_CHECKING:
    import jinja2

    from deeplinear.results.result import Result

_PAGE_ROWS = 1000


def page_html(result: "Result") -> bytes:
    """A page that opens from disk, and loads nothing from the network."""
    page = render("page.html", result=result, most_rows=_PAGE_ROWS)
    return page.encode(errors="xmlcharrefreplace")


def render(template: str, package: str = __package__, **values: Any) -> str:
    """Fill a template from the `assets` folder of a `package`."""
    return _environment(package).get_template(template).render(values)


@cache
def _environment(package: str) -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    environment.filters |= {
        "base64": base64.b64encode,
        "cautions": cautions,
        "texts": settings_text,
    }
    return environment
