"""Known figures for the whole of GloVe and the paper's word2vec, debiased with the paper's own lists."""

import pytest
from pytest import approx

import debiasflow
from support.paper import write_paper_lists
from support.running import publish, read_json


@pytest.fixture(scope="module")
def run(reference, tmp_path_factory):
    def metrics_of(file, **settings):
        lists = write_paper_lists(reference, tmp_path_factory.mktemp("lists"))
        outcome = publish(
            tmp_path_factory.mktemp("store"),
            reference / file,
            method="hard",
            wordlists=str(lists),
            **settings,
        )
        assert outcome.status == "published"
        return read_json(outcome)

    return metrics_of


@pytest.fixture(scope="module")
def glove_metrics(run):
    return run("glove.6B.50d.txt")


@pytest.fixture(scope="module")
def word2vec_metrics(run, reference):
    return run("word2vec-26k.bin", analogies=str(reference / "questions-words.txt"))


@pytest.fixture(scope="module")
def word2vec(reference):
    return debiasflow.read(reference / "word2vec-26k.bin")


def test_word2vec_direction_and_bias(word2vec_metrics):
    direction, bias = word2vec_metrics["direction"], word2vec_metrics["bias"]
    assert direction["variance_explained"] == approx(0.6053, abs=5e-5)
    assert [each["used"] for each in direction["sets"]] == [True] * 10
    assert (bias["direct"]["before"], bias["direct"]["words"]) == (approx(0.0805, abs=5e-5), 320)
    assert bias["direct_neutral"]["after"] < 1e-6
    assert bias["share_correlation"]["before"] == approx(0.707, abs=5e-4)


def test_glove_direction_and_bias(glove_metrics):
    assert glove_metrics["direction"]["variance_explained"] == approx(0.7964, abs=5e-5)
    direct = glove_metrics["bias"]["direct"]
    assert (direct["before"], direct["words"]) == (approx(0.1632, abs=5e-5), 291)


@pytest.mark.parametrize(
    ("metrics", "wordsim353", "men", "overlap"),
    [
        ("glove_metrics", (0.5033, 0.503), (0.6574, 0.659), 0.92),
        ("word2vec_metrics", (0.6883, 0.685), (0.7822, 0.781), 0.98),
    ],
)
def test_cost(request, metrics, wordsim353, men, overlap):
    cost = request.getfixturevalue(metrics)["cost"]
    for name, (before, after) in {"wordsim353": wordsim353, "men": men}.items():
        assert cost[name]["before"] == approx(before, abs=5e-5)
        assert cost[name]["after"] == approx(after, abs=1e-3)
    assert cost["neighbour_overlap"] == approx(overlap, abs=0.01)


# A probe's score moves by about 0.01 with the split into training and test words.
@pytest.mark.parametrize(
    ("metrics", "linear", "rbf"),
    [
        ("glove_metrics", {0: 0.70, 50_000: 0.70, 100_000: 0.70, 200_000: 0.69, 350_000: 0.69}, 0.88),
        ("word2vec_metrics", {0: 0.90}, 0.93),
    ],
)
def test_residual_probes(request, metrics, linear, rbf):
    remains = request.getfixturevalue(metrics)["remains"]
    assert {band["first_row"]: band["after"] for band in remains["linear_probe"]} == approx(linear, abs=0.02)
    assert remains["rbf_probe"]["after"] == approx(rbf, abs=0.02)


def test_a_random_direction_survives_its_removal_in_glove(glove_metrics):
    assert 0.8 <= glove_metrics["remains"]["rbf_control"] <= 1


def test_analogy_accuracy_holds(word2vec_metrics):
    accuracy = word2vec_metrics["cost"]["analogy_accuracy"]
    assert accuracy["listed"] == 19_544
    assert accuracy["before"] > 0.7
    assert accuracy["after"] == approx(accuracy["before"], abs=0.01)


def test_word2vec_questions(word2vec):
    assert debiasflow.direct_bias(word2vec) == approx(0.0805, abs=5e-5)
    assert debiasflow.indirect_bias(word2vec, "softball", "receptionist") == approx(0.672, abs=5e-4)
    assert debiasflow.occupations(word2vec).share_correlation == approx(0.707, abs=5e-4)


@pytest.mark.parametrize(("test", "effect_size"), [("weat6", 1.8899), ("weat7", 0.9664), ("weat8", 1.2439)])
def test_caliskans_effect_sizes(reference, test, effect_size):
    result = debiasflow.weat(debiasflow.read(reference / "word2vec-weat.txt"), test)
    assert (result.effect_size, result.missing) == (approx(effect_size, abs=5e-5), [])
