from fuzz import fuzz


def test_short_seeded_fuzzing():
    assert 400 < fuzz(seed=0, rounds=4000) < 3600
