import pytest

from tests.firmware.storage.device import open_host_device


@pytest.fixture
def device():
    with open_host_device() as device:
        yield device
