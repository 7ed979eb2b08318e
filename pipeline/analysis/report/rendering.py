"""Writing the findings as one HTML page that needs no other file."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from ...metrics.wording import has_one_label, mark, name_rows
from .findings import Run, gather_findings

TEMPLATES = Path(__file__).parent / "data"
MATCHING = TEMPLATES / "matching.js"


def write_report(run: Run) -> str:
    """Return the page."""
    return render_page("page.html", gather_findings(run), [MATCHING, TEMPLATES / "search.js"])


def render_page(template: str, values: Mapping[str, Any], scripts: Sequence[Path]) -> str:
    """Fill a template. Every value is escaped, and the page's policy lets only its script run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"score": "{:.3f}".format, "signed": _sign}
    environment.filters |= {"percent": "{:.0%}".format, "number": "{:,}".format}
    environment.filters |= {"name_rows": name_rows, "has_one_label": has_one_label, "mark": mark}
    script = "\n".join(path.read_text("utf-8") for path in scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template(template)
    return page.render(values, script=script, script_digest=digest)


def read_run_name(page: str) -> str | None:
    """Give the run that a report is of. Earlier releases named none."""
    found = re.search(r'<meta name="deadpan-run" content="(\w+)">', page)
    return found[1] if found else None


def _sign(value: float) -> str:
    return f"{value:+z.3f}".replace("-", "−")
