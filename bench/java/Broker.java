/** Makes connections. Each system has its own classes, so that a run needs only the jars of one. */
interface Broker {
    Client connect() throws Exception;

    static Broker of(String system, String host, int port, boolean persistent) {
        return switch (system) {
            case "artemis" -> Artemis.broker(host, port, persistent);
            case "quaymaster" -> Mq.broker(host, port, persistent);
            case "rabbitmq" -> () -> new RabbitClient(host, port, persistent);
            default -> throw new IllegalArgumentException("unknown system " + system);
        };
    }
}
