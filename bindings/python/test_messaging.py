"""IBM's Python package puts, gets, publishes, consumes and sends PCF through the library."""

import os
from queue import SimpleQueue
from typing import Any

import ibmmq as mq
import pytest
from ibmmq import CMQC, CMQCFC


def test_a_message_is_put_and_got(queue: mq.Queue) -> None:
    sent, got = mq.MD(Priority=7), mq.MD()
    queue.put(b"hello", sent)

    assert queue.inquire(CMQC.MQIA_CURRENT_Q_DEPTH) == 1
    assert queue.get(None, got) == b"hello"
    assert (got.MsgId, got.Priority) == (sent.MsgId, 7)
    with pytest.raises(mq.MQMIError) as refusal:
        queue.get()
    assert refusal.value.reason == CMQC.MQRC_NO_MSG_AVAILABLE


def test_a_large_message_grows_the_buffer(queue: mq.Queue) -> None:
    body = os.urandom(1_000_000)
    queue.put(body)

    assert queue.get() == body


def test_properties_keep_their_types(admin: mq.QueueManager, queue: mq.Queue) -> None:
    values = {
        "text": ("café <&>", CMQC.MQTYPE_STRING),
        "small": (-5, CMQC.MQTYPE_INT16),
        "large": (2**40, CMQC.MQTYPE_INT64),
        "fraction": (0.1, CMQC.MQTYPE_FLOAT64),
        "truth": (True, CMQC.MQTYPE_BOOLEAN),
        "raw": (b"\x00\xff", CMQC.MQTYPE_BYTE_STRING),
    }
    sent, got = mq.MessageHandle(admin), mq.MessageHandle(admin)
    for name, (value, kind) in values.items():
        length = len(value) if isinstance(value, bytes) else CMQC.MQVL_NULL_TERMINATED
        sent.properties.set(name, value, property_type=kind, value_length=length)
    queue.put(b"body", mq.MD(), mq.PMO(Version=3, OriginalMsgHandle=sent.msg_handle))

    assert queue.get(None, mq.MD(), mq.GMO(Version=4, MsgHandle=got.msg_handle)) == b"body"
    for name, (value, _) in values.items():
        assert got.properties.get(name) == value


def test_a_publication_reaches_its_subscriber(admin: mq.QueueManager) -> None:
    options = CMQC.MQSO_CREATE | CMQC.MQSO_MANAGED
    subscription = mq.Subscription(admin)
    subscription.sub(sub_opts=options, topic_string="dev/python/#")
    topic = mq.Topic(admin, topic_string="dev/python/news", open_opts=CMQC.MQOO_OUTPUT)
    topic.pub(b"news")

    handle = mq.MessageHandle(admin)
    into_handle = mq.GMO(Version=4, MsgHandle=handle.msg_handle)
    assert subscription.get(None, mq.MD(), into_handle) == b"news"
    assert handle.properties.get("MQTopicString") == "dev/python/news"
    topic.close()
    subscription.close(close_sub_queue=True)


def test_a_callback_consumes(admin: mq.QueueManager, queue: mq.Queue) -> None:
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def consume(**call: Any) -> None:
        inbox.put(call["msg"][: call["cbc"].DataLength])

    callback = mq.CBD()
    callback.CallbackFunction = consume
    queue.cb(operation=CMQC.MQOP_REGISTER, cbd=callback, md=mq.MD(), gmo=mq.GMO())
    admin.ctl(CMQC.MQOP_START, mq.CTLO())
    local = mq.QueueManager("QM1")
    for body in (b"one", b"two"):
        local.put1(queue.get_name(), body)
        assert inbox.get() == body
    local.disconnect()
    admin.ctl(CMQC.MQOP_STOP, mq.CTLO())


def test_pcf_defines_and_shows_a_queue(admin: mq.QueueManager) -> None:
    pcf, name = mq.PCFExecute(admin), {CMQC.MQCA_Q_NAME: b"PYTHON.PCF"}
    pcf.MQCMD_CREATE_Q(name | {CMQC.MQIA_Q_TYPE: CMQC.MQQT_LOCAL, CMQC.MQIA_MAX_Q_DEPTH: 42})

    [shown] = pcf.MQCMD_INQUIRE_Q(name | {CMQCFC.MQIACF_Q_ATTRS: [CMQC.MQIA_MAX_Q_DEPTH]})
    assert shown[CMQC.MQIA_MAX_Q_DEPTH] == 42
    pcf.MQCMD_DELETE_Q(name)
    with pytest.raises(mq.MQMIError):
        pcf.MQCMD_INQUIRE_Q(name)
