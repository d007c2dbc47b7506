import pytest

from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.result import PROFILES


@pytest.fixture(scope="session", params=PROFILES)
def scorer(request):
    return OutputScorer(request.param)
