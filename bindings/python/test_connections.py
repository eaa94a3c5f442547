"""TLS and reconnection, as IBM's Python package asks for them."""

import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

import ibmmq as mq
import pytest
from ibmmq import CMQC, CMQCFC, CMQXC

PORT = int(os.environ["TEST_PORT"])


class Relay:
    """Passes sockets on to the queue manager, and can cut them."""

    def __init__(self) -> None:
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.sockets: list[socket.socket] = []
        Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        sockets, self.sockets = self.sockets, []
        for end in sockets:
            end.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while True:
            ends = [self.listener.accept()[0], socket.create_connection(("127.0.0.1", PORT))]
            self.sockets += ends
            for direction in (ends, ends[::-1]):
                Thread(target=self._copy, args=direction, daemon=True).start()

    @staticmethod
    def _copy(source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)


def quaymaster(*arguments: str, script: str = "") -> None:
    command = [os.environ["TEST_QUAYMASTER"], *arguments]
    subprocess.run(command, input=script, text=True, check=True)


def channel(name: str, port: int) -> mq.CD:
    return mq.CD(
        ChannelName=name.encode(),
        ConnectionName=f"127.0.0.1({port})".encode(),
        ChannelType=CMQXC.MQCHT_CLNTCONN,
        TransportType=CMQXC.MQXPT_TCP,
    )


def consume(
    manager: mq.QueueManager, name: str, may_return: Event | None = None
) -> SimpleQueue[bytes | int]:
    """Starts a consumer and an event handler, whose messages and reasons go to one inbox."""
    inbox: SimpleQueue[bytes | int] = SimpleQueue()

    def note(**call: Any) -> None:
        if call["cbc"].Reason == CMQC.MQRC_RECONNECTED:
            manager.stat(CMQC.MQSTAT_TYPE_RECONNECTION)
        inbox.put(call["cbc"].Reason or call["msg"][: call["cbc"].DataLength])
        if may_return:
            may_return.wait()

    consumer, handler = mq.CBD(), mq.CBD(CallbackType=CMQC.MQCBT_EVENT_HANDLER)
    consumer.CallbackFunction = handler.CallbackFunction = note
    source = mq.Queue(manager, name, CMQC.MQOO_INPUT_SHARED)
    source.cb(operation=CMQC.MQOP_REGISTER, cbd=consumer, md=mq.MD(), gmo=mq.GMO())
    manager.cb(operation=CMQC.MQOP_REGISTER, cbd=handler)
    manager.ctl(CMQC.MQOP_START, mq.CTLO())
    return inbox


def connect_through(relay: Relay, options: int) -> mq.QueueManager:
    manager = mq.QueueManager(None)
    definition = channel("DEV.APP.SVRCONN", relay.listener.getsockname()[1])
    manager.connect_with_options("QM1", cd=definition, cno=mq.CNO(Options=options))
    return manager


def test_a_consumer_goes_on_after_a_reconnection(queue: mq.Queue) -> None:
    relay = Relay()
    manager = connect_through(relay, CMQC.MQCNO_RECONNECT)
    inbox = consume(manager, queue.get_name())
    relay.cut()

    assert inbox.get() == CMQC.MQRC_RECONNECTING
    outcomes = (it for it in iter(inbox.get, None) if it != CMQC.MQRC_RECONNECTING)
    assert next(outcomes) == CMQC.MQRC_RECONNECTED
    queue.put(b"afterwards")
    assert inbox.get() == b"afterwards"
    manager.disconnect()


def test_no_message_is_taken_while_the_event_handler_runs(queue: mq.Queue) -> None:
    """The handler could deregister the consumer or disconnect, and the message would be lost."""
    relay, may_return = Relay(), Event()
    manager = connect_through(relay, CMQC.MQCNO_RECONNECT)
    inbox = consume(manager, queue.get_name(), may_return)
    relay.cut()
    assert inbox.get() == CMQC.MQRC_RECONNECTING
    while not relay.sockets or queue.inquire(CMQC.MQIA_OPEN_INPUT_COUNT) != 2:
        pass

    queue.put(b"meanwhile")
    depths = {queue.inquire(CMQC.MQIA_CURRENT_Q_DEPTH) for _ in range(200)}
    may_return.set()
    assert b"meanwhile" in iter(inbox.get, None)
    manager.disconnect()
    assert depths == {1}


def test_the_event_handler_hears_of_a_broken_connection(queue: mq.Queue) -> None:
    relay = Relay()
    manager = connect_through(relay, CMQC.MQCNO_RECONNECT_DISABLED)
    inbox = consume(manager, queue.get_name())
    relay.cut()

    assert inbox.get() == CMQC.MQRC_CONNECTION_BROKEN
    with pytest.raises(mq.MQMIError) as refusal:
        manager.disconnect()
    assert refusal.value.reason == CMQC.MQRC_CONNECTION_BROKEN


def test_a_message_longer_than_the_channel_carries_stays(queue: mq.Queue) -> None:
    queue.put(b"x" * 2000)
    definition, manager = channel("DEV.APP.SVRCONN", PORT), mq.QueueManager(None)
    definition.MaxMsgLength = 1000
    manager.connect_with_options("QM1", cd=definition)

    with pytest.raises(mq.MQMIError) as refusal:
        mq.Queue(manager, queue.get_name()).get()
    assert refusal.value.reason == CMQC.MQRC_DATA_LENGTH_ERROR
    assert len(queue.get()) == 2000
    manager.disconnect()


def test_mutual_tls_with_a_key_store_and_key_resets(
    admin: mq.QueueManager, queue: mq.Queue, tmp_path: Path
) -> None:
    quaymaster("tls", "dev-ca", str(tmp_path))
    script = f"""
        ALTER QMGR SSLKEYR('{tmp_path}/server.pem')
        DEFINE CHANNEL(DEV.TLS) CHLTYPE(SVRCONN) LIKE(DEV.APP.SVRCONN) +
               SSLCIPH(ANY_TLS13) SSLCAUTH(REQUIRED) SSLPEER('CN=app')
        SET CHLAUTH(DEV.TLS) TYPE(SSLPEERMAP) SSLPEER('CN=app') MCAUSER('app')
    """
    quaymaster("runmqsc", "QM1", script=script)
    definition, store = channel("DEV.TLS", PORT), mq.SCO()
    definition.SSLCipherSpec = b"ANY_TLS13"
    store.KeyRepository = bytes(tmp_path / "app.p12")
    store.KeyRepoPassword = (tmp_path / "password").read_text().strip()
    store.KeyResetCount = 40_000

    manager = mq.QueueManager(None)
    manager.connect_with_options("QM1", cd=definition, sco=store)
    for _ in range(4):
        manager.put1(queue.get_name(), b"x" * 50_000)
    pcf = mq.PCFExecute(admin)
    [status] = pcf.MQCMD_INQUIRE_CHANNEL_STATUS({CMQCFC.MQCACH_CHANNEL_NAME: "DEV.TLS"})
    pcf.disconnect()
    assert status[CMQCFC.MQIACH_SSL_KEY_RESETS] > 0
    manager.disconnect()
