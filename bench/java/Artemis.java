import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** Artemis's JMS client, over its core protocol. */
final class Artemis {
    private Artemis() {
    }

    static Broker broker(String host, int port, boolean persistent) {
        var factory = new ActiveMQConnectionFactory(
                "tcp://" + host + ":" + port + "?cacheDestinations=true&preAcknowledge=" + !persistent);
        return () -> new JmsClient(factory, persistent);
    }
}
