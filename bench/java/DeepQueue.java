/** Fills a queue, waits while the server is killed and restarted, and drains it. */
final class DeepQueue {
    static final int BATCH = 100;
    private static final String QUEUE = "DEV.BENCH.DEEP";

    private final Broker broker;

    DeepQueue(Broker broker) {
        this.broker = broker;
    }

    void run(int count) throws Exception {
        fill(count);
        Harness.mark(count);
        Harness.await();
        drain(count);
    }

    private void fill(int count) throws Exception {
        try (Client client = broker.connect()) {
            Harness.mark(0);
            for (int i = 1; i <= count; i++) {
                client.send(QUEUE, new Message(null, null, Message.bodyOf(0, i)));
                if (i % BATCH == 0 || i == count) {
                    client.commit();
                }
            }
            Harness.mark(count);
        }
    }

    private void drain(int count) throws Exception {
        try (Client client = reconnect()) {
            for (int i = 1; i <= count; i++) {
                Message.expect(client.receive(Client.LOST_MS), 0, i);
                if (i == 1) {
                    Harness.mark(0);
                }
                if (i % BATCH == 0 || i == count) {
                    client.commit();
                }
            }
            Harness.mark(count);
            Harness.check(client.receive(Client.IDLE_MS) == null, "more messages came out than went in");
        }
    }

    /** A server may accept connections before its queues have recovered. */
    private Client reconnect() throws Exception {
        long deadline = System.currentTimeMillis() + Client.LOST_MS;
        while (true) {
            Client client = null;
            try {
                client = broker.connect();
                client.listen(QUEUE);
                return client;
            } catch (Exception error) {
                if (client != null) {
                    client.close();
                }
                if (System.currentTimeMillis() > deadline) {
                    throw error;
                }
            }
            Thread.sleep(50);
        }
    }
}
