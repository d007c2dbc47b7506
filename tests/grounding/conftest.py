import pytest

from flask_output_quality.scoring import OutputScorer


@pytest.fixture(scope="session")
def calibrated():
    return OutputScorer("calibrated")
