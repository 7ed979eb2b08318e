"""Writing the explorer as one HTML page that needs no other file."""

import base64
import gzip
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from ...analysis.report.rendering import MATCHING, render_page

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
    library = get_plotlyjs().replace("\r\n", "\n").replace("</script", "<\\/script")
    values = {"library": library, "content": base64.b64encode(packed).decode()}
    return render_page(PARTS / "page.html", values, _SCRIPTS)
