"""A move within a uniform cluster, as a caller of the C library sees it."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from queue import SimpleQueue

import ibmmq as mq
import pytest
from ibmmq import CMQC


@pytest.fixture
def table(tmp_path: Path) -> Iterator[Path]:
    """The channel table of a running cluster of two."""
    options = ["--cluster", "2", "--listen", "127.0.0.1:0", "--data", str(tmp_path)]
    command = [os.environ["TEST_QUAYMASTER"], "dev", "--web=off", "--metrics=off", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as cluster:
        try:
            assert any(line.startswith("Connect to") for line in cluster.stdout or [])
            yield tmp_path / "ccdt.json"
        finally:
            cluster.terminate()
            cluster.wait()


def connect(table: Path, options: int) -> mq.QueueManager:
    manager = mq.QueueManager(None)
    cno = mq.CNO(Options=options | CMQC.MQCNO_CLIENT_BINDING, ApplName=b"worker")
    cno.CCDTUrl = table.as_uri()
    manager.connect_with_options("QM1", cno=cno, bno=mq.BNO(Timeout=1))
    return manager


def test_the_caller_hears_of_a_move_and_of_the_transaction_that_it_cost(table: Path) -> None:
    reasons: SimpleQueue[int] = SimpleQueue()
    handler = mq.CBD(CallbackType=CMQC.MQCBT_EVENT_HANDLER)
    handler.CallbackFunction = lambda **call: reasons.put(call["cbc"].Reason)
    manager = connect(table, CMQC.MQCNO_RECONNECT)
    manager.cb(operation=CMQC.MQOP_REGISTER, cbd=handler)
    manager.put1("DEV.QUEUE.1", b"x", mq.MD(), mq.PMO(Options=CMQC.MQPMO_SYNCPOINT))
    fixed = connect(table, CMQC.MQCNO_RECONNECT_DISABLED)

    assert reasons.get() == CMQC.MQRC_Q_MGR_RECONNECT_REQUESTED
    assert CMQC.MQRC_RECONNECTED in iter(reasons.get, None)
    with pytest.raises(mq.MQMIError) as refusal:
        manager.commit()
    assert refusal.value.reason == CMQC.MQRC_BACKED_OUT
    assert manager.inquire(CMQC.MQCA_Q_MGR_NAME).strip() == b"QM2"
    manager.disconnect()
    fixed.disconnect()
