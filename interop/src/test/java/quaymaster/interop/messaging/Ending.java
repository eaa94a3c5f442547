package quaymaster.interop.messaging;

import javax.jms.JMSException;
import quaymaster.interop.fixture.Receiver;

/** The ways in which a JMS application stops a consumer from another thread. */
enum Ending {
    CLOSE_CONSUMER,
    STOP_CONNECTION,
    CLOSE_CONNECTION;

    void applyTo(Receiver receiver) throws JMSException {
        switch (this) {
            case CLOSE_CONSUMER -> receiver.consumer().close();
            case STOP_CONNECTION -> receiver.connection().stop();
            case CLOSE_CONNECTION -> receiver.connection().close();
        }
    }
}
