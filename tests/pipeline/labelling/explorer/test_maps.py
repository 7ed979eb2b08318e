"""The layouts of the layers."""

import numpy as np
import pytest
from scipy.stats import ortho_group
from sklearn.metrics import silhouette_score

from deadpan.pipeline.labelling.explorer import maps


def test_clusters_stay_apart_and_in_place_from_layer_to_layer(monkeypatch):
    monkeypatch.setattr(maps, "N_LANDMARKS", 100)
    rng, clusters = np.random.default_rng(0), np.arange(240) % 6
    points = 3 * rng.normal(size=(6, 24))[clusters] + rng.normal(size=(240, 24))
    # Each layer holds the same posts along other axes, as a transformer's do.
    turned = [points @ ortho_group.rvs(24, random_state=seed) for seed in range(3)]
    states = np.stack(turned, axis=1) + 0.3 * rng.normal(size=(240, 3, 24))
    drawn = maps.draw_maps(states, 1, lambda: None)
    assert min(silhouette_score(layer, clusters) for layer in drawn) > 0.6
    assert (drawn**2).sum(axis=2).mean(axis=1) == pytest.approx(1)
    # Unrelated layouts of this size lie about 1.3 apart.
    assert np.linalg.norm(np.diff(drawn, axis=0), axis=2).mean(axis=1).max() < 0.25


@pytest.mark.parametrize(("n_rows", "n_distinct"), [(1, 1), (2, 2), (5, 5), (12, 12), (40, 3)])
def test_few_posts_and_constant_layers_have_maps(n_rows, n_distinct):
    states = np.random.default_rng(0).normal(size=(n_distinct, 3, 8))
    states = states[np.arange(n_rows) % n_distinct]
    states[:, 1] = 1
    drawn = maps.draw_maps(states, 2, lambda: None)
    assert np.isfinite(drawn).all()
    assert [len(np.unique(layer.round(4), axis=0)) for layer in drawn] == [
        n_distinct,
        1,
        n_distinct,
    ]
