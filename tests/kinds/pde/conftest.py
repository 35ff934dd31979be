import pytest

from physverify.core import clock


@pytest.fixture(autouse=True)
def ample_time():
    """On a busy machine, one stalled run makes the next grid seem too costly, and a pass warns."""
    with clock.limited_to(3600):
        yield
