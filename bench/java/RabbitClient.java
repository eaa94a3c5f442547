import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** RabbitMQ's own idioms: a commit waits for publisher confirms and then acknowledges what was received. */
final class RabbitClient implements Client {
    private static final String DIRECT_REPLY = "amq.rabbitmq.reply-to";

    private final boolean persistent;
    private final BlockingQueue<Delivery> deliveries = new LinkedBlockingQueue<>();
    private final Set<String> declared = new HashSet<>();
    private final Channel channel;
    private long unacknowledgedTag;

    RabbitClient(String host, int port, boolean persistent) throws Exception {
        this.persistent = persistent;
        var factory = new ConnectionFactory();
        factory.setHost(host);
        factory.setPort(port);
        factory.setAutomaticRecoveryEnabled(false);
        // Deliveries are only queued, so the reading thread can do it and save a thread switch.
        factory.setSharedExecutor(new ScheduledThreadPoolExecutor(0) {
            @Override
            public void execute(Runnable task) {
                task.run();
            }
        });
        channel = factory.newConnection().createChannel();
        if (persistent) {
            channel.confirmSelect();
            channel.basicQos(3 * DeepQueue.BATCH);
        }
    }

    @Override
    public void listen(String queue) throws Exception {
        declare(queue);
        channel.basicConsume(queue, !persistent, (tag, delivery) -> deliveries.add(delivery), tag -> { });
    }

    @Override
    public String listenForReplies(int requester, String correlationId) throws Exception {
        String queue = persistent ? RequestReply.REPLY + requester : DIRECT_REPLY;
        listen(queue);
        return queue;
    }

    @Override
    public void send(String queue, Message message) throws Exception {
        declare(queue);
        var properties = new AMQP.BasicProperties.Builder().deliveryMode(persistent ? 2 : 1);
        properties.correlationId(message.correlationId()).replyTo(message.replyTo());
        channel.basicPublish("", queue, properties.build(), message.body());
    }

    @Override
    public Message receive(long timeoutMs) throws InterruptedException {
        Delivery delivery = deliveries.poll(timeoutMs, TimeUnit.MILLISECONDS);
        if (delivery == null) {
            return null;
        }
        unacknowledgedTag = delivery.getEnvelope().getDeliveryTag();
        AMQP.BasicProperties properties = delivery.getProperties();
        return new Message(properties.getCorrelationId(), properties.getReplyTo(), delivery.getBody());
    }

    @Override
    public void commit() throws Exception {
        if (!persistent) {
            return;
        }
        channel.waitForConfirmsOrDie(LOST_MS);
        if (unacknowledgedTag != 0) {
            channel.basicAck(unacknowledgedTag, true);
        }
        unacknowledgedTag = 0;
    }

    @Override
    public void close() throws Exception {
        channel.getConnection().close();
    }

    private void declare(String queue) throws Exception {
        if (!queue.startsWith(DIRECT_REPLY) && declared.add(queue)) {
            channel.queueDeclare(queue, true, false, false, Map.of("x-queue-type", persistent ? "quorum" : "classic"));
        }
    }
}
