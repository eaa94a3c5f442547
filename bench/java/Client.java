/** One connection, used by one thread. It is transacted when the workload is persistent. */
interface Client extends AutoCloseable {
    /** A message that takes longer than this is lost. */
    int LOST_MS = 60_000;
    /** A queue that is silent for this long is empty. */
    int IDLE_MS = 500;

    void listen(String queue) throws Exception;

    /** Listens for the replies to one requester and returns the address to send them to. */
    String listenForReplies(int requester, String correlationId) throws Exception;

    void send(String queue, Message message) throws Exception;

    /** Returns null if nothing comes in time. */
    Message receive(long timeoutMs) throws Exception;

    void commit() throws Exception;
}
