package example;

import org.springframework.jms.annotation.JmsListener;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.stereotype.Component;

/** Answers requests. Spring takes the request and sends the reply in one transaction. */
@Component
class Responder {
    static final String QUEUE = "DEV.QUEUE.1";

    @JmsListener(destination = QUEUE)
    String answer(String request, @Header("JMSXDeliveryCount") int attempt) {
        if (attempt == 1) {
            System.out.println("Rolling back: " + request);
            throw new IllegalStateException("The first attempt fails, to show that the request is not lost");
        }
        return "Hello, " + request + " (attempt " + attempt + ")";
    }
}
