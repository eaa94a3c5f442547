"""Connections to the queue manager that `cargo xtask bindings` starts."""

import os
from collections.abc import Iterator
from uuid import uuid4

import ibmmq as mq
import pytest
from ibmmq import CMQC


@pytest.fixture
def admin() -> Iterator[mq.QueueManager]:
    address = f"127.0.0.1({os.environ['TEST_PORT']})"
    manager = mq.connect("QM1", "DEV.ADMIN.SVRCONN", address, "admin", os.environ["TEST_PASSWORD"])
    yield manager
    manager.disconnect()


@pytest.fixture
def queue(admin: mq.QueueManager) -> Iterator[mq.Queue]:
    """An empty queue, which `app` may use too."""
    name = f"DEV.{uuid4().hex}"
    pcf = mq.PCFExecute(admin)
    pcf.MQCMD_CREATE_Q({CMQC.MQCA_Q_NAME: name, CMQC.MQIA_Q_TYPE: CMQC.MQQT_LOCAL})
    pcf.disconnect()
    opened = mq.Queue(admin, name, CMQC.MQOO_INPUT_SHARED | CMQC.MQOO_OUTPUT | CMQC.MQOO_INQUIRE)
    yield opened
    opened.close()
