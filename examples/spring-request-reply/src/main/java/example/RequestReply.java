package example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.core.JmsMessagingTemplate;

/** Sends one request to the {@link Responder}, and waits for the reply on a temporary queue. */
@SpringBootApplication
public class RequestReply {
    public static void main(String[] args) {
        try (ConfigurableApplicationContext context = SpringApplication.run(RequestReply.class, args)) {
            JmsMessagingTemplate jms = context.getBean(JmsMessagingTemplate.class);
            String reply = jms.convertSendAndReceive(Responder.QUEUE, "Quaymaster", String.class);
            System.out.println("Reply: " + reply);
        }
    }
}
