"""The posts a second that trained detectors judge, on every core and from raw text.

    python benchmarks/presets.py DETECTOR... [--posts N]

The posts are FigLang Twitter's first test rows, with their context. Loading is left out.
"""

import argparse
import time

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.pipeline import Detector
from measure import describe_machine

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detectors", nargs="+")
    parser.add_argument("--posts", type=int, default=500)
    args = parser.parse_args()
    threads = CORPORA["figlang-twitter"].read().test
    posts = [{"text": thread.response, "context": thread.context} for thread in threads]
    print(describe_machine())
    for name in args.detectors:
        detector = Detector.load(name)
        detector.predict(posts[-2:])
        began = time.perf_counter()
        n_posts = len(detector.predict(posts[: args.posts]))
        print(f"{name}: {n_posts / (time.perf_counter() - began):.2f} posts a second", flush=True)
