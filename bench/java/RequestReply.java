import java.util.concurrent.atomic.LongAdder;

/** IBM's workload: ten queue pairs, no think time, and one responder for each requester. */
final class RequestReply {
    static final int QUEUE_PAIRS = 10;
    static final String REQUEST = "DEV.BENCH.REQUEST.";
    static final String REPLY = "DEV.BENCH.REPLY.";

    private final Broker broker;
    private final Trips trips = new Trips();
    private final LongAdder answered = new LongAdder();
    private volatile boolean requesting = true;
    private volatile boolean responding = true;

    RequestReply(Broker broker) {
        this.broker = broker;
    }

    void run(int count, int seconds) throws Exception {
        Crew responders = new Crew(count, broker::connect, this::respond);
        Crew requesters = new Crew(count, broker::connect, this::request);
        trips.measure(seconds);
        requesting = false;
        requesters.join();
        responding = false;
        responders.join();
        Harness.check(
                answered.sum() == trips.count(), answered + " requests were answered in " + trips.count() + " trips");
        trips.markLatency();
    }

    private void request(Client client, int index) throws Exception {
        // "ID:" and 24 bytes of hex is the form that IBM's client matches natively, as a CorrelId.
        String id = "ID:%048x".formatted(index + 1);
        String replyTo = client.listenForReplies(index, id);
        String queue = REQUEST + index % QUEUE_PAIRS;
        try (Trips.Timer timer = trips.new Timer()) {
            for (long sequence = 0; requesting; sequence++) {
                Message request = new Message(id, replyTo, Message.bodyOf(index, sequence));
                long started = System.nanoTime();
                client.send(queue, request);
                client.commit();
                Message reply = client.receive(Client.LOST_MS);
                client.commit();
                timer.finished(started);
                Message.expect(reply, index, sequence);
                Harness.check(id.equals(reply.correlationId()), "a reply has the wrong correlation id");
            }
        }
        Harness.check(client.receive(Client.IDLE_MS) == null, "a reply came twice");
    }

    private void respond(Client client, int index) throws Exception {
        client.listen(REQUEST + index % QUEUE_PAIRS);
        while (responding) {
            Message request = client.receive(Client.IDLE_MS);
            if (request != null) {
                client.send(request.replyTo(), new Message(request.correlationId(), null, request.body()));
                client.commit();
                answered.increment();
            }
        }
    }
}
