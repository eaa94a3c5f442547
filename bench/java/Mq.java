import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.msg.client.wmq.WMQConstants;

/** IBM's JMS client with its defaults. The property {@code bench.cipher} turns on TLS. */
final class Mq {
    private Mq() {
    }

    static Broker broker(String host, int port, boolean persistent) {
        return () -> {
            var factory = new MQConnectionFactory();
            factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
            factory.setHostName(host);
            factory.setPort(port);
            factory.setChannel("DEV.APP.SVRCONN");
            factory.setQueueManager("QM1");
            String cipher = System.getProperty("bench.cipher");
            if (cipher != null) {
                factory.setSSLCipherSuite(cipher);
            }
            return new JmsClient(factory, persistent);
        };
    }
}
