import stat

from earkey.tools.evaluation.cache import FeatureCache


def get_value(cache, computed_value, namespace="ear", uploads=(b"ab", b"c")):
    return int(cache.get_or_compute(namespace, uploads, lambda: {"value": computed_value})["value"])


def test_entry_is_keyed_by_uploads_namespace_and_model(tmp_path):
    cache = FeatureCache(tmp_path, "model")
    assert get_value(cache, 1) == get_value(FeatureCache(tmp_path, "model"), 2) == 1
    assert get_value(cache, 3, uploads=(b"a", b"bc")) == 3
    assert get_value(cache, 4, namespace="gesture") == 4
    assert get_value(FeatureCache(tmp_path, "newer model"), 5) == 5


def test_directory_and_entries_are_private(tmp_path):
    tmp_path.chmod(0o755)
    get_value(FeatureCache(tmp_path, "model"), 1)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, *tmp_path.iterdir())] == [0o700, 0o600]


def test_corrupt_entry_is_recomputed(tmp_path):
    cache = FeatureCache(tmp_path, "model")
    get_value(cache, 1)
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-3])
    assert (get_value(cache, 2), get_value(cache, 3)) == (2, 2)


def test_unwritable_directory_disables_cache(tmp_path, capsys):
    (tmp_path / "file").touch()
    cache = FeatureCache(tmp_path / "file/features", "model")
    assert (get_value(cache, 1), get_value(cache, 2)) == (1, 2)
    assert "without the feature cache" in capsys.readouterr().err
