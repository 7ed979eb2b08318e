from pathlib import Path

import pytest

from deadpan.stages.workspace.own_files import refer
from helpers import refuse


@pytest.mark.parametrize(
    ("path", "folder", "expected"),
    [
        ("/people/me/p/w/posts.csv", "/people/me/p/w", "./posts.csv"),
        ("/people/me/p/posts.csv", "/people/me/p/w", "../posts.csv"),
        ("/people/me/p/data/posts.csv", "/people/me/p/runs/a/w", "../../../data/posts.csv"),
        ("/people/me/posts.csv", "/people/me/p/runs/a/w", "/people/me/posts.csv"),
        ("/people/you/posts.csv", "/people/me/w", "/people/you/posts.csv"),
        ("/disk/posts.csv", "/project/w", "/disk/posts.csv"),
    ],
)
def test_only_a_near_file_is_named_relatively(monkeypatch, path, folder, expected):
    monkeypatch.setenv("HOME", "/people/me")
    assert refer(Path(path), Path(folder)) == expected


def test_a_workspace_inside_its_folder_of_posts_is_refused(tmp_path):
    assert "outside that folder" in refuse("init", tmp_path / "w", "--train", tmp_path)
    assert not (tmp_path / "w").exists()
