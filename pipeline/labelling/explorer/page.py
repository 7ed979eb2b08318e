"""Writing the explorer as one HTML page that needs no other file."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from ...analysis.report.rendering import MATCHING

PARTS = Path(__file__).parent / "data"
# They become one module, in this order.
_OWN_SCRIPTS = "state map table thread moving marks store saving loading main"
_SCRIPTS = (MATCHING, *(PARTS / f"{name}.js" for name in _OWN_SCRIPTS.split()))


def write_explorer(content: Mapping[str, Any]) -> str:
    """Return the page. Its policy lets its own two scripts run, and nothing be fetched.

    The content is gzipped JSON in Base64, so no character of a post meets the HTML parser.
    """
    packed = gzip.compress(
        json.dumps(content, separators=(",", ":"), allow_nan=False).encode(), 6, mtime=0
    )
    scripts = {
        "library": get_plotlyjs().replace("\r\n", "\n").replace("</script", "<\\/script"),
        "script": "\n".join(path.read_text("utf-8") for path in _SCRIPTS),
    }
    digests = [base64.b64encode(hashlib.sha256(s.encode()).digest()) for s in scripts.values()]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PARTS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("page.html").render(
        scripts,
        digests=[digest.decode() for digest in digests],
        content=base64.b64encode(packed).decode(),
    )
