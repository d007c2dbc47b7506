import time


def wait_until(condition, timeout=30):
    """The condition's first true result."""
    give_up = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.01)
    return result
