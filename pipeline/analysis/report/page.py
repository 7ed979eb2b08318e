"""Writing the findings as one HTML page that needs no other file."""

import base64
import hashlib
import re
from pathlib import Path

import jinja2

from ...metrics.wording import has_one_label, mark, name_rows
from .findings import Run, gather_findings

TEMPLATES = Path(__file__).parent / "data"
MATCHING = TEMPLATES / "matching.js"


def write_report(run: Run) -> str:
    """Return the page. Every value is escaped, and its policy lets only its own script run."""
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
    script = "\n".join(path.read_text("utf-8") for path in (MATCHING, TEMPLATES / "search.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template("page.html")
    return page.render(gather_findings(run), script=script, script_digest=digest)


def read_run_name(page: str) -> str | None:
    """Give the run that a report is of. Earlier releases named none."""
    found = re.search(r'<meta name="deadpan-run" content="(\w+)">', page)
    return found[1] if found else None


def _sign(value: float) -> str:
    return f"{value:+z.3f}".replace("-", "−")
