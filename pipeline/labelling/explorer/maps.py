"""Every layer's states in two dimensions, so laid out that one layer looks like the next."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import orthogonal_procrustes

from .posts import draw_rows, standardize

N_LANDMARKS = 2000
"""t-SNE lays out this many posts, so that its time doesn't grow with the corpus."""
_N_COMPONENTS, _PERPLEXITY, _N_ANCHORS = 50, 20, 5
# Fewer distinct posts than this have no neighbourhoods to keep.
_MIN_POSTS = 12


def draw_maps(states: np.ndarray, first: int, advance: Callable[[], object]) -> np.ndarray:
    """(rows, layers, width) -> (layers, rows, 2), centred, at a mean squared radius of 1.

    The layer `first` is laid out from its principal components. Every other starts from the
    layout beside it, and is turned to match it. `advance` is called after each layer.
    """
    n_rows, n_layers, _ = states.shape
    landmarks, maps = draw_rows(n_rows, N_LANDMARKS), np.zeros((n_layers, n_rows, 2))
    for layer in (*range(first, n_layers), *range(first - 1, -1, -1)):
        beside = maps[layer + np.sign(first - layer)]
        points = _lay_out(standardize(states[:, layer]), landmarks, beside)
        points = points - points.mean(axis=0)
        points /= np.sqrt((points**2).sum(axis=1).mean()) or 1
        maps[layer] = points @ orthogonal_procrustes(points, beside)[0] if beside.any() else points
        advance()
    return maps


def _lay_out(vectors: np.ndarray, landmarks: np.ndarray, start: np.ndarray) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE
    from sklearn.neighbors import KNeighborsRegressor

    n_distinct = len({row.tobytes() for row in vectors[landmarks]})
    if n_distinct == 1:
        return np.zeros((len(vectors), 2))
    n_components = min(_N_COMPONENTS, n_distinct, vectors.shape[1])
    pca = PCA(n_components, svd_solver="randomized", random_state=0).fit(vectors[landmarks])
    reduced = pca.transform(vectors)
    if n_distinct < _MIN_POSTS:
        return reduced[:, :2].astype(float)
    # A mild exaggeration throughout lets posts leave where the last layer had them.
    tsne = TSNE(
        perplexity=min(_PERPLEXITY, len(landmarks) / 4),
        early_exaggeration=1.5,
        max_iter=250,
        angle=0.7,
        init=5 * start[landmarks] if start.any() else "pca",  # pyright: ignore[reportArgumentType]
        random_state=0,
    )
    placed = tsne.fit_transform(reduced[landmarks])
    anchors = KNeighborsRegressor(_N_ANCHORS, weights=_favour_nearest)  # pyright: ignore[reportArgumentType]
    points = anchors.fit(reduced[landmarks], placed).predict(reduced)
    points[landmarks] = placed
    return points


def _favour_nearest(distances: np.ndarray) -> np.ndarray:
    """Weigh by rank: an even mean of landmarks in two clusters would lie in the gap between."""
    return np.broadcast_to(np.arange(1.0, distances.shape[1] + 1) ** -2, distances.shape)
