import random

import pytest

from shared.calibration.knee import find_knee
from shared.calibration.record import Calibration, Limits
from shared.calibration.scores import Score, chance_of_drop
from shared.profiles.suites import CalibrationPolicy

LENGTHS = (1000, 2000, 4000, 8000, 16_000)
BLANK = Calibration(id="c", model="m", task_class="t")


def curve(chance, accuracies, cases=40):
    scores = {n: Score.of(chance.random() < p for _ in range(cases)) for n, p in zip(LENGTHS, accuracies, strict=True)}
    return find_knee(scores, 0.85)


def test_a_model_with_no_cliff_has_no_knee():
    assert {curve(random.Random(seed), [0.98] * 5).finding for seed in range(50)} == {"no knee found"}


@pytest.mark.parametrize("accuracy", [0.3, 0.5, 0.7, 0.9])
def test_noise_alone_seldom_tightens_the_ceiling(accuracy):
    chance = random.Random(7)
    runs = [BLANK.measured("run", curve(chance, [accuracy] * 5), None, CalibrationPolicy()) for _ in range(300)]
    assert sum(run.limits != Limits() for run in runs) < 0.05 * len(runs)


def test_a_real_cliff_is_found_and_is_inside_its_interval():
    curves = [curve(random.Random(seed), [0.95, 0.95, 0.95, 0.5, 0.4]) for seed in range(50)]
    assert all(one.clear and one.knee_interval[0] <= 4000 <= one.knee_interval[1] for one in curves)
    assert sum(one.knee == 4000 for one in curves) >= 45


@pytest.mark.parametrize(("rights", "knee"), [((29, 21, 22, 25, 20), 1000), ((29, 22, 29, 30, 28), None)])
def test_one_lucky_length_hides_no_drop_and_one_unlucky_length_makes_none(rights, knee):
    scores = {n: Score(right=right, total=30) for n, right in zip(LENGTHS, rights, strict=True)}
    assert find_knee(scores, 0.85).knee == knee


def test_what_cannot_be_said_is_not_said():
    assert curve(random.Random(0), [1, 1, 1, 0, 0], cases=4).finding == "too few samples"
    assert curve(random.Random(0), [0] * 5).finding == "short prompts fail too"


def test_the_statistics_match_published_values():
    assert chance_of_drop(Score(right=4, total=4), Score(right=0, total=4)) == pytest.approx(1 / 70)
    assert chance_of_drop(Score(right=3, total=4), Score(right=1, total=4)) == pytest.approx(17 / 70)
    assert Score(right=8, total=10).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_a_short_run_does_not_argue_for_loosening_and_the_floor_holds():
    policy, chance = CalibrationPolicy(min_ceiling_tokens=900), random.Random(0)
    held = BLANK.measured("first", curve(chance, [1, 0, 0, 0, 0]), None, policy)
    assert held.limits.ceiling_tokens == 900
    assert held.measured("first", curve(chance, [1, 0, 0, 0, 0]), None, policy) == held
    short = find_knee(dict.fromkeys((500, 1000), Score(right=9, total=9)), 0.85)
    assert held.measured("second", short, None, policy) == held


def test_a_knee_at_the_start_of_a_coarse_grid_is_only_proposed():
    scores = {1500: Score(right=20, total=20)} | dict.fromkeys((31_000, 62_000), Score(right=4, total=20))
    after = BLANK.measured("run", find_knee(scores, 0.85), None, CalibrationPolicy())
    assert (after.limits.ceiling_tokens, after.effect_of("run")) == (None, "proposed")
