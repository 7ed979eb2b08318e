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
    scripts = [MATCHING, TEMPLATES / "search.js"]
    return render_page(TEMPLATES / "page.html", gather_findings(run), scripts)


def render_page(template: Path, values: Mapping[str, Any], scripts: Sequence[Path]) -> str:
    """Fill a template. Every value is escaped, and the page's policy lets only its scripts run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"score": "{:.3f}".format, "signed": _sign}
    environment.filters |= {"percent": "{:.0%}".format, "number": "{:,}".format}
    environment.filters |= {"name_rows": name_rows, "has_one_label": has_one_label, "mark": mark}
    script = "\n".join(path.read_text("utf-8") for path in scripts)
    return environment.get_template(template.name).render(values, script=script, digest=_digest)


def read_run_name(page: str) -> str | None:
    """Give the run that a report is of. Earlier releases named none."""
    found = re.search(r'<meta name="deadpan-run" content="(\w+)">', page)
    return found[1] if found else None


def _digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _sign(value: float) -> str:
    return f"{value:+z.3f}".replace("-", "−")
